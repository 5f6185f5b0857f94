//! `inkloop.v1.JobService`.

mod control;
mod feedback;
mod score;
mod submit;
mod view;

use std::time::Duration;

use futures::{StreamExt, stream::BoxStream};
use inkloop_core::{Status as JobStatus, text};
use inkloop_proto::{self as proto, Article, Job, job_service_server::JobService};
use inkloop_store::JobRecord;
use tonic::{Request, Response, Status};

use crate::{
    Gateway,
    errors::{OrStatus, Reply, Result, invalid},
    library::query,
};

const POLL: Duration = Duration::from_secs(1);

impl Gateway {
    /// The whole id of the workspace's job that starts with this text.
    async fn job_id(&self, workspace: &str, given: &str) -> Result<String> {
        let workspace = self.workspace(workspace).await?.name;
        let prefix = text::one_line(given, 40).to_lowercase();
        let mut ids = if prefix.is_empty() {
            Vec::new()
        } else {
            self.store().find_jobs(&workspace, &prefix).await.or_status()?
        };
        match (ids.pop(), ids.is_empty()) {
            (Some(id), true) => Ok(id),
            (Some(_), false) => {
                Err(invalid(format!("several jobs start with `{prefix}`; give more of the id")))
            }
            (None, _) => Err(Status::not_found(format!(
                "there is no job `{prefix}` in the workspace `{workspace}`; see `inkloop jobs list`"
            ))),
        }
    }

    async fn record(&self, id: &str) -> Result<JobRecord> {
        self.store()
            .job(id)
            .await
            .or_status()?
            .ok_or_else(|| Status::not_found(format!("the job {id} is gone")))
    }
}

#[tonic::async_trait]
impl JobService for Gateway {
    type WatchJobStream = BoxStream<'static, Result<Job>>;

    async fn submit_job(&self, request: Request<proto::SubmitJobRequest>) -> Reply<Job> {
        self.submit(request.into_inner()).await.map(Response::new)
    }

    async fn get_job(&self, request: Request<proto::GetJobRequest>) -> Reply<Job> {
        let id = self.job_id(&request.get_ref().workspace, &request.get_ref().id).await?;
        self.view(&id).await.map(Response::new)
    }

    async fn watch_job(
        &self,
        request: Request<proto::WatchJobRequest>,
    ) -> Reply<Self::WatchJobStream> {
        let id = self.job_id(&request.get_ref().workspace, &request.get_ref().id).await?;
        let hints = self.bus.announcements(&id).await.or_status()?.boxed();
        let watch = Some((self.clone(), id, hints, String::new()));
        let updates = futures::stream::try_unfold(watch, async |watch| {
            let Some((gateway, id, mut hints, sent)) = watch else { return Ok(None) };
            let mut record = gateway.record(&id).await?;
            while record.head.id == sent {
                if tokio::time::timeout(POLL, hints.next()).await == Ok(None) {
                    return Err(Status::unavailable("the gateway is shutting down"));
                }
                record = gateway.record(&id).await?;
            }
            let (sent, is_open) = (record.head.id.clone(), record.article.is_none());
            Ok(Some((
                gateway.with_steps(record).await?,
                is_open.then_some((gateway, id, hints, sent)),
            )))
        });
        Ok(Response::new(updates.boxed()))
    }

    async fn list_jobs(
        &self,
        request: Request<proto::ListJobsRequest>,
    ) -> Reply<proto::ListJobsResponse> {
        let request = request.into_inner();
        let workspace = self.workspace(&request.workspace).await?.name;
        if let Some(unknown) =
            request.statuses.iter().find(|status| status.parse::<JobStatus>().is_err())
        {
            return Err(invalid(format!(
                "`{}` is not a status; use one of {}",
                text::one_line(unknown, 40),
                JobStatus::choices()
            )));
        }
        let size = if request.page_size == 0 { 50 } else { request.page_size.min(500) };
        let before = text::one_line(&request.page_token, 40);
        let mut jobs = Vec::new();
        for record in
            self.store().jobs(&workspace, &request.statuses, &before, size).await.or_status()?
        {
            jobs.push(self.summary(record).await?);
        }
        let next_page_token =
            jobs.get(size as usize - 1).map(|last| last.id.clone()).unwrap_or_default();
        Ok(Response::new(proto::ListJobsResponse { jobs, next_page_token }))
    }

    async fn search_jobs(
        &self,
        request: Request<proto::SearchJobsRequest>,
    ) -> Reply<proto::ListJobsResponse> {
        let request = request.into_inner();
        let workspace = self.workspace(&request.workspace).await?.name;
        let limit = if request.limit == 0 { 10 } else { request.limit.min(50) };
        let request = proto::SearchJobsRequest { workspace, query: query(&request.query)?, limit };
        let mut jobs = Vec::new();
        for id in self.bus.ask(&request).await.or_status()?.ids {
            let Some(mut record) = self.store().job(&id).await.or_status()? else { continue };
            record.article = record.article.map(|Article { title, words, .. }| Article {
                title,
                words,
                ..Article::default()
            });
            jobs.push(self.summary(record).await?);
        }
        Ok(Response::new(proto::ListJobsResponse { jobs, next_page_token: String::new() }))
    }

    async fn delete_job(
        &self,
        request: Request<proto::DeleteJobRequest>,
    ) -> Reply<proto::DeleteJobResponse> {
        let id = self.job_id(&request.get_ref().workspace, &request.get_ref().id).await?;
        let workspace = self.workspace(&request.get_ref().workspace).await?.name;
        self.store().delete_job(&workspace, &id).await.or_status()?;
        let finished = inkloop_keeper::erase(&self.bus, &workspace, &id).await.is_ok();
        Ok(Response::new(proto::DeleteJobResponse { id, finished }))
    }

    async fn cancel_job(&self, request: Request<proto::CancelJobRequest>) -> Reply<Job> {
        let id = self.job_id(&request.get_ref().workspace, &request.get_ref().id).await?;
        self.cancel(&id).await.map(Response::new)
    }

    async fn retry_job(&self, request: Request<proto::RetryJobRequest>) -> Reply<Job> {
        let request = request.into_inner();
        let id = self.job_id(&request.workspace, &request.id).await?;
        self.retry(&id, request.budget.unwrap_or_default()).await.map(Response::new)
    }

    async fn fork_job(&self, request: Request<proto::ForkJobRequest>) -> Reply<Job> {
        let request = request.into_inner();
        let id = self.job_id(&request.workspace, &request.id).await?;
        self.fork(&id, &request.from_node).await.map(Response::new)
    }

    async fn revise_job(&self, request: Request<proto::ReviseJobRequest>) -> Reply<Job> {
        let request = request.into_inner();
        let id = self.job_id(&request.workspace, &request.id).await?;
        self.revise(&id, &request.instruction, request.section).await.map(Response::new)
    }

    async fn export_job(
        &self,
        request: Request<proto::ExportJobRequest>,
    ) -> Reply<proto::ExportJobResponse> {
        let request = request.into_inner();
        let id = self.job_id(&request.workspace, &request.id).await?;
        self.export(&id, &request.layout.unwrap_or_default()).await.map(Response::new)
    }

    async fn score_text(&self, request: Request<proto::ScoreTextRequest>) -> Reply<proto::Score> {
        // In a task of its own, so that the upload is cleared away even if the client leaves.
        let scoring = tokio::spawn(self.clone().score(request.into_inner()));
        scoring.await.map_err(|error| Status::internal(error.to_string()))?.map(Response::new)
    }
}
