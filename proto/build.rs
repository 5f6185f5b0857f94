use std::{env, error::Error, fs, path::PathBuf};

use prost::Message;

const FILES: [&str; 6] = ["ask", "job", "memory", "state", "system", "workspace"];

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
        .compile_fds(descriptors)?;
    Ok(())
}
