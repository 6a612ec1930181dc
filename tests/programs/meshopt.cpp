// Has meshoptimizer index, order, simplify, cluster and encode a bumpy sheet. The argument scales the work.
#include <algorithm>
#include <vector>

#include "input.h"
#include "meshoptimizer.h"

struct Vertex {
  float x, y, z;
};

static std::vector<Vertex> triangles(int side) {
  std::vector<float> heights((side + 1) * (side + 1));
  std::generate(heights.begin(), heights.end(), [] { return input_random() % 100 * 0.004f; });
  std::vector<Vertex> corners;
  for (int cell = 0; cell < side * side; cell++) {
    for (int corner : {0, 1, 2, 2, 1, 3}) {
      int x = cell % side + corner % 2, y = cell / side + corner / 2;
      corners.push_back({float(x), float(y), heights[y * (side + 1) + x]});
    }
  }
  return corners;
}

int main(int, char **argv) {
  const size_t stride = sizeof(Vertex);
  for (int round = atoi(argv[1]); round > 0; round--) {
    const std::vector<Vertex> corners = triangles(30);
    const size_t count = corners.size();
    std::vector<unsigned> indices(count), simpler(count);
    std::vector<Vertex> mesh(meshopt_generateVertexRemap(&indices[0], nullptr, count, &corners[0], count, stride));
    meshopt_remapVertexBuffer(&mesh[0], &corners[0], count, stride, &indices[0]);
    meshopt_optimizeVertexCache(&indices[0], &indices[0], count, mesh.size());
    meshopt_optimizeOverdraw(&indices[0], &indices[0], count, &mesh[0].x, mesh.size(), stride, 1.05f);
    simpler.resize(meshopt_simplify(&simpler[0], &indices[0], count, &mesh[0].x, mesh.size(), stride, count / 5, 1));
    std::vector<meshopt_Meshlet> meshlets(meshopt_buildMeshletsBound(count, 64, 96));
    std::vector<unsigned> used(count);
    std::vector<unsigned char> bytes(meshopt_encodeVertexBufferBound(count, stride));
    meshlets.resize(meshopt_buildMeshlets(&meshlets[0], &used[0], &bytes[0], &indices[0], count, &mesh[0].x, mesh.size(), stride, 64, 96, 0.5f));
    print_digest(&meshlets[0], meshlets.size() * sizeof meshlets[0]);
    print_digest(&bytes[0], meshopt_encodeVertexBuffer(&bytes[0], bytes.size(), &mesh[0], mesh.size(), stride));
    print_digest(&bytes[0], meshopt_encodeIndexBuffer(&bytes[0], bytes.size(), &simpler[0], simpler.size()));
  }
}
