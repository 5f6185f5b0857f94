//! Whether the system is ready, part by part.

use std::time::Duration;

use inkloop_core::Service;
use inkloop_proto::{
    CheckMemory, GetStatusRequest, Part, SystemStatus, system_service_server::SystemService,
};
use tonic::{Request, Response};

use crate::{Gateway, errors::Reply};

const PROBE_TIMEOUT: Duration = Duration::from_secs(2);

impl Gateway {
    pub(crate) async fn can_accept_jobs(&self) -> bool {
        self.bus.is_connected() && self.open_jobs().await.is_some()
    }

    async fn warnings(&self) -> Vec<String> {
        let describe = |(model, score, texts)| {
            format!(
                "the judge {model} gave the same score, {score:.0}, to its last {texts} texts, so it tells nothing; name another under [roles] judge in inkloop.toml"
            )
        };
        let judges = self.store().flat_judges().await.unwrap_or_default();
        let memory = self.bus.ask(&CheckMemory {}).await.unwrap_or_default();
        judges.into_iter().map(describe).chain(memory.warnings).collect()
    }

    async fn open_jobs(&self) -> Option<u32> {
        tokio::time::timeout(PROBE_TIMEOUT, self.store().count_open_jobs()).await.ok()?.ok()
    }
}

#[tonic::async_trait]
impl SystemService for Gateway {
    async fn get_status(&self, request: Request<GetStatusRequest>) -> Reply<SystemStatus> {
        let service = async |&service: &Service| Part {
            name: service.to_string(),
            up: self.bus.is_up(service).await,
            expected: self.options.expected.contains(&service),
        };
        let (open_jobs, services) = tokio::join!(
            self.open_jobs(),
            futures::future::join_all(Service::ALL.iter().map(service))
        );
        let servers = [
            ("nats", self.bus.is_connected()),
            ("postgres", open_jobs.is_some()),
            ("gateway", true),
        ];
        let parts: Vec<_> = servers
            .into_iter()
            .map(|(name, up)| Part { name: name.into(), up, expected: true })
            .chain(services)
            .collect();
        Ok(Response::new(SystemStatus {
            ready: parts.iter().all(|part| part.up || !part.expected),
            open_jobs: open_jobs.unwrap_or_default(),
            version: env!("CARGO_PKG_VERSION").into(),
            warnings: if open_jobs.is_some() && request.get_ref().thorough {
                self.warnings().await
            } else {
                Vec::new()
            },
            parts,
        }))
    }
}
