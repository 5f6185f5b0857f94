use std::{env, error::Error, fs, path::PathBuf};

use prost::Message;

const FILES: [&str; 8] =
    ["ask", "evolution", "job", "library", "memory", "state", "system", "workspace"];

/// For the messages that are read back from exported files.
const IMPORTED: &str = "#[derive(serde::Deserialize)] #[serde(default, deny_unknown_fields)]";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo:rerun-if-changed=inkloop");
    let descriptors = protox::compile(FILES.map(|name| format!("inkloop/v1/{name}.proto")), ["."])?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("descriptors.bin"), descriptors.encode_to_vec())?;

    let grpc = env::var_os("CARGO_FEATURE_GRPC").is_some();
    tonic_prost_build::configure()
        .build_client(grpc)
        .build_server(grpc)
        .btree_map(".")
        .message_attribute(".", "#[derive(serde::Serialize)]")
        .message_attribute(".inkloop.v1.Experience", IMPORTED)
        .message_attribute(".inkloop.v1.Pattern", IMPORTED)
        .compile_fds(descriptors)?;
    Ok(())
}
