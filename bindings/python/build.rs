fn main() -> Result<(), Box<dyn std::error::Error>> {
    mirlin_bindings::build(mirlin_bindings::Language::Python)
}
