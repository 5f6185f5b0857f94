//! The listener, and what stands in front of the RPCs.

use std::time::Duration;

use axum::{
    extract::Request,
    http::{StatusCode, Version},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::get,
};
use inkloop_proto::{
    MAX_MESSAGE_BYTES, evolution_service_server::EvolutionServiceServer,
    job_service_server::JobServiceServer, library_service_server::LibraryServiceServer,
    memory_service_server::MemoryServiceServer, system_service_server::SystemServiceServer,
    workspace_service_server::WorkspaceServiceServer,
};
use tokio::net::TcpListener;
use tonic::{
    service::Routes,
    transport::{Server, server::TcpIncoming},
};
use tonic_health::{ServingStatus, server::HealthReporter};

use crate::Gateway;

const HEALTH_INTERVAL: Duration = Duration::from_secs(2);

/// Serves until dropped.
pub async fn serve(
    gateway: Gateway,
    listener: TcpListener,
) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    let (reporter, health) = tonic_health::server::health_reporter();
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(inkloop_proto::DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    let grpc = Routes::new(health)
        .add_service(reflection().build_v1()?)
        .add_service(reflection().build_v1alpha()?)
        .add_service(
            JobServiceServer::new(gateway.clone()).max_decoding_message_size(MAX_MESSAGE_BYTES),
        )
        .add_service(
            LibraryServiceServer::new(gateway.clone()).max_decoding_message_size(MAX_MESSAGE_BYTES),
        )
        .add_service(
            EvolutionServiceServer::new(gateway.clone())
                .max_decoding_message_size(MAX_MESSAGE_BYTES),
        )
        .add_service(MemoryServiceServer::new(gateway.clone()))
        .add_service(WorkspaceServiceServer::new(gateway.clone()))
        .add_service(SystemServiceServer::new(gateway.clone()));

    let probed = gateway.clone();
    let ready = async move || match probed.can_accept_jobs().await {
        true => (StatusCode::OK, "ready\n"),
        false => (StatusCode::SERVICE_UNAVAILABLE, "NATS or Postgres is down\n"),
    };
    let router = grpc.into_axum_router().layer(middleware::from_fn(http2_only));
    let router = router.route("/healthz", get(async || "ok\n")).route("/readyz", get(ready));
    let incoming = TcpIncoming::from(listener).with_nodelay(Some(true));
    let server = Server::builder()
        .accept_http1(true)
        .add_routes(router.into())
        .serve_with_incoming(incoming);
    tokio::select! {
        served = server => Ok(served?),
        () = report_health(&gateway, reporter) => Ok(()),
        () = inkloop_keeper::run(gateway.bus.clone()) => Ok(()),
    }
}

/// A web page can send a loopback port any body over HTTP/1.1, but cannot speak plain HTTP/2.
async fn http2_only(request: Request, next: Next) -> Response {
    match request.version() {
        Version::HTTP_2 => next.run(request).await,
        _ => (StatusCode::NOT_FOUND, "inkloop serves gRPC here, and /healthz and /readyz\n")
            .into_response(),
    }
}

async fn report_health(gateway: &Gateway, reporter: HealthReporter) {
    loop {
        let status = if gateway.can_accept_jobs().await {
            ServingStatus::Serving
        } else {
            ServingStatus::NotServing
        };
        for service in ["", inkloop_proto::job_service_server::SERVICE_NAME] {
            reporter.set_service_status(service, status).await;
        }
        tokio::time::sleep(HEALTH_INTERVAL).await;
    }
}
