/* Has Opus's CELT codec, in floating point, encode and decode stereo sound. The argument scales the work. */
#include "input.h"
#include "opus_custom.h"

enum { FRAME = 960, CHANNELS = 2, PACKET = 240 };

int main(int argc, char **argv) {
  OpusCustomMode *mode = opus_custom_mode_create(48000, FRAME, NULL);
  OpusCustomEncoder *encoder = opus_custom_encoder_create(mode, CHANNELS, NULL);
  OpusCustomDecoder *decoder = opus_custom_decoder_create(mode, CHANNELS, NULL);
  float sound[FRAME * CHANNELS], heard[FRAME * CHANNELS], position = 0.5f, speed = 0;
  unsigned char packet[PACKET];
  for (int frame = 0; frame < 8 * atoi(argv[1]); frame++) {
    for (int at = 0; at < FRAME * CHANNELS; at++) {
      speed -= position * (0.001f + frame % 7 * 0.0002f);
      position = position * 0.9999f + speed + (input_random() % 201 - 100.0f) * 0.00002f;
      sound[at] = position;
    }
    int size = opus_custom_encode_float(encoder, sound, FRAME, packet, PACKET);
    if (size < 0 || opus_custom_decode_float(decoder, packet, size, heard, FRAME) < 0) return 1;
    if (frame % 50 == 0) print_digest(heard, sizeof heard);
  }
  print_digest(packet, PACKET);
}
