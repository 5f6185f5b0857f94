fn main() {
    // The macro that embeds the migrations does not notice a new file.
    println!("cargo:rerun-if-changed=migrations");
}
