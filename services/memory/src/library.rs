//! Stores passages: a workspace's own documents, and what its jobs have gathered.

use inkloop_bus::clock;
use inkloop_core::Origin;
use inkloop_models::Caller;
use inkloop_proto::{self as proto, Document, JobState, Passage};
use sqlx::PgConnection;

use crate::{Memory, Result, vectors};

const PAGE: usize = 500;

enum Owner<'a> {
    Document(i64),
    Job(&'a str),
}

impl Memory {
    pub(crate) async fn index_document(
        &self,
        request: proto::IndexDocument,
    ) -> Result<proto::AddDocumentResponse> {
        let proto::IndexDocument { workspace, name, title, blob_owner, blob } = request;
        let known: Option<(bool, i32, String)> =
            sqlx::query_as("SELECT hash = $3 AND embedder = $4, passages, read_on FROM documents WHERE workspace = $1 AND name = $2")
                .bind(&workspace)
                .bind(&name)
                .bind(&blob)
                .bind(self.embedder.name())
                .fetch_optional(self.store.pool())
                .await?;
        if let Some((true, passages, date)) = known {
            return Ok(changed(
                "unchanged",
                Document { name, title, passages: passages as u32, date },
            ));
        }

        let text = self.store.text_blob(&workspace, &blob_owner, &blob).await?;
        let whole = Passage {
            source: name.clone(),
            title: title.clone(),
            date: clock::today(),
            ..Passage::default()
        };
        let passages = inkloop_documents::citable(&text, &whole);
        let vectors = self.embed_passages(&passages, &crate::command("library-add")).await?;

        // The old version stays searchable until the new one is whole.
        let mut transaction = self.store.pool().begin().await?;
        let id: i64 = sqlx::query_scalar(
            "INSERT INTO documents (workspace, name, title, hash, embedder, passages, read_on) VALUES ($1, $2, $3, $4, $5, $6, $7)
             ON CONFLICT (workspace, name) DO UPDATE SET title = $3, hash = $4, embedder = $5, passages = $6, read_on = $7 RETURNING id",
        )
        .bind(&workspace)
        .bind(&name)
        .bind(&title)
        .bind(&blob)
        .bind(self.embedder.name())
        .bind(passages.len() as i32)
        .bind(&whole.date)
        .fetch_one(&mut *transaction)
        .await?;
        sqlx::query("DELETE FROM passages WHERE document_id = $1")
            .bind(id)
            .execute(&mut *transaction)
            .await?;
        self.insert_passages(
            &mut transaction,
            &workspace,
            Owner::Document(id),
            &passages,
            &vectors,
        )
        .await?;
        transaction.commit().await?;
        let document = Document { name, title, passages: passages.len() as u32, date: whole.date };
        Ok(changed(if known.is_some() { "replaced" } else { "added" }, document))
    }

    pub(crate) async fn list_documents(
        &self,
        request: proto::ListDocumentsRequest,
    ) -> Result<proto::ListDocumentsResponse> {
        let rows: Vec<(String, String, i32, String)> =
            sqlx::query_as("SELECT name, title, passages, read_on FROM documents WHERE workspace = $1 AND name > $2 ORDER BY name LIMIT $3")
                .bind(&request.workspace)
                .bind(&request.page_token)
                .bind(PAGE as i64)
                .fetch_all(self.store.pool())
                .await?;
        let next_page_token = rows.get(PAGE - 1).map(|last| last.0.clone()).unwrap_or_default();
        let documents = rows.into_iter().map(|(name, title, passages, date)| Document {
            name,
            title,
            passages: passages as u32,
            date,
        });
        Ok(proto::ListDocumentsResponse { documents: documents.collect(), next_page_token })
    }

    /// Also forgets what jobs gathered from a source of that name, or it would be cited again.
    pub(crate) async fn remove_documents(
        &self,
        request: proto::RemoveDocumentsRequest,
    ) -> Result<proto::RemoveDocumentsResponse> {
        let removed: i64 = sqlx::query_scalar(
            "WITH own AS (DELETE FROM documents WHERE workspace = $1 AND (name = $2 OR starts_with(name, rtrim($2, '/') || '/')) RETURNING name),
                  gathered AS (DELETE FROM passages WHERE workspace = $1 AND job_id IS NOT NULL AND source = $2 RETURNING source)
             SELECT count(*) FROM (SELECT name FROM own UNION SELECT source COLLATE \"C\" FROM gathered) AS names",
        )
        .bind(&request.workspace)
        .bind(&request.name)
        .fetch_one(self.store.pool())
        .await?;
        Ok(proto::RemoveDocumentsResponse { removed: removed as u32 })
    }

    /// Keeps a job's new material for later jobs, with the date on which it was read.
    pub(crate) async fn keep_gathered(&self, state: &JobState, caller: &Caller) -> Result<()> {
        let mut passages = self.store.evidence(state).await?.passages;
        passages
            .retain(|passage| matches!(passage.origin.parse(), Ok(Origin::Supplied | Origin::Web)));
        if passages.is_empty() {
            return Ok(());
        }
        let vectors = self.embed_passages(&passages, caller).await?;
        let mut connection = self.store.pool().acquire().await?;
        self.insert_passages(
            &mut connection,
            &state.workspace,
            Owner::Job(&state.job_id),
            &passages,
            &vectors,
        )
        .await
    }

    async fn embed_passages(&self, passages: &[Passage], caller: &Caller) -> Result<Vec<Vec<f32>>> {
        let mut vectors = Vec::new();
        // In turns, so that a large document does not keep running jobs from the embedder.
        for batch in passages.chunks(64) {
            vectors.extend(
                self.embedder
                    .embed(&batch.iter().map(Passage::searchable).collect::<Vec<_>>(), caller)
                    .await?,
            );
        }
        Ok(vectors)
    }

    async fn insert_passages(
        &self,
        connection: &mut PgConnection,
        workspace: &str,
        owner: Owner<'_>,
        passages: &[Passage],
        vectors: &[Vec<f32>],
    ) -> Result<()> {
        let (document, job) = match owner {
            Owner::Document(id) => (Some(id), None),
            Owner::Job(id) => (None, Some(id)),
        };
        for (passage, vector) in passages.iter().zip(vectors) {
            sqlx::query(
                "INSERT INTO passages (workspace, document_id, job_id, source, title, heading, text, read_on, terms, embedder, vector)
                 VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)
                 ON CONFLICT (workspace, md5(source), md5(text)) WHERE job_id IS NOT NULL DO UPDATE SET read_on = $8",
            )
            .bind(workspace)
            .bind(document)
            .bind(job)
            .bind(&passage.source)
            .bind(&passage.title)
            .bind(&passage.heading)
            .bind(&passage.text)
            .bind(&passage.date)
            .bind(inkloop_documents::terms(&passage.searchable()))
            .bind(self.embedder.name())
            .bind(vectors::to_bytes(vector))
            .execute(&mut *connection)
            .await?;
        }
        Ok(())
    }
}

fn changed(change: &str, document: Document) -> proto::AddDocumentResponse {
    proto::AddDocumentResponse { document: Some(document), change: change.into() }
}
