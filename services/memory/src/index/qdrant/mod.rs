//! Qdrant as the index: a collection for each space and dimension, shared by all workspaces.
//!
//! Replicas copy from Postgres without a lock. A point is replaced only by a later state of its
//! item, so a write that is repeated or lands late does no harm. Every embedder's vectors are
//! copied, so that replicas agree during a change of embedder; a search filters by its own.

pub(super) mod connection;
pub(super) mod tenant;

use std::{
    collections::BTreeSet,
    hash::{BuildHasher, RandomState},
    time::{Duration, Instant},
};

use inkloop_store::Store;

use self::{
    connection::Connection,
    tenant::{Marker, Tenant},
};
use super::{
    Index, IndexError, MOST_RESULTS, Result, Space,
    changes::{self, Since},
    table, vector,
};

const PAGE: usize = 200;
/// How long a search may spend on copying. What it has copied by then is kept.
const PATIENCE: Duration = Duration::from_secs(10);
/// How often in one call the copy may be lost and begun again.
const MOST_RESTARTS: usize = 4;

type Shape = (Space, usize);

pub struct QdrantIndex {
    store: Store,
    embedder: String,
    pub(super) connection: Connection,
    /// Of the collections' names.
    pub(super) prefix: String,
}

impl QdrantIndex {
    /// Uses no network.
    pub fn new(store: Store, embedder: &str, url: &str, api_key: Option<&str>) -> Result<Self> {
        let connection = Connection::new(url, api_key)?;
        Ok(Self { store, embedder: embedder.to_owned(), connection, prefix: "inkloop_".into() })
    }

    pub(super) fn tenant<'a>(
        &'a self,
        workspace: &'a str,
        (space, dimension): Shape,
    ) -> Tenant<'a> {
        let collection = format!("{}{space}_{dimension}", self.prefix);
        Tenant { connection: &self.connection, collection, workspace, space, dimension }
    }

    async fn shapes_in_qdrant(&self) -> Result<BTreeSet<Shape>> {
        let reply = self.connection.call(self.connection.client.list_collections()).await?;
        let shapes = reply.into_iter().flat_map(|reply| reply.collections).filter_map(|found| {
            let (space, dimension) = found.name.strip_prefix(&self.prefix)?.split_once('_')?;
            Some((Space::from_name(space)?, dimension.parse().ok()?))
        });
        Ok(shapes.collect())
    }

    /// Also visits the collections in which the workspace should by now have nothing.
    async fn copy_workspace(&self, workspace: &str, mut shapes: BTreeSet<Shape>) -> Result<()> {
        let stored = table::survey(self.store.pool(), workspace).await?;
        shapes.extend(stored.iter().map(|kind| (kind.space, kind.dimension)));
        for shape in shapes {
            self.copy(&self.tenant(workspace, shape), None).await?;
        }
        Ok(())
    }

    /// The generation that was brought up to date, or None if there is nothing to hold.
    async fn copy(&self, tenant: &Tenant<'_>, deadline: Option<Instant>) -> Result<Option<i64>> {
        let (pool, &Tenant { workspace, space, dimension, .. }) = (self.store.pool(), tenant);
        let mut restarts = 0;
        while restarts <= MOST_RESTARTS {
            // Read for each page, so that replicas that copy at once gain from each other's work.
            let Some(Marker { generation, cursor }) = tenant.marker().await? else {
                if !table::has_dimension(pool, workspace, space, dimension).await? {
                    return Ok(None);
                }
                tracing::info!(workspace, collection = tenant.collection, "filling Qdrant");
                tenant.begin(RandomState::new().hash_one(workspace) as i64).await?;
                restarts += 1;
                continue;
            };
            match changes::since(pool, workspace, space, cursor, PAGE).await? {
                Since::Nothing => return Ok(Some(generation)),
                Since::Diverged => {
                    tracing::warn!(
                        workspace,
                        "Qdrant was filled from another database; clearing it"
                    );
                    tenant.clear().await?;
                    restarts += 1;
                }
                Since::Changed(page) => {
                    tenant.write(&page).await?;
                    tenant.advance(Marker { generation, cursor: page.next }).await?;
                    if page.is_last {
                        return Ok(Some(generation));
                    }
                    if deadline.is_some_and(|deadline| Instant::now() > deadline) {
                        break;
                    }
                }
            }
        }
        Err(IndexError::Behind)
    }
}

#[async_trait::async_trait]
impl Index for QdrantIndex {
    async fn nearest(
        &self,
        workspace: &str,
        space: Space,
        query: &[f32],
        limit: usize,
    ) -> Result<Vec<(i64, f32)>> {
        vector::check(query)?;
        if limit == 0 {
            return Ok(Vec::new());
        }
        let tenant = self.tenant(workspace, (space, query.len()));
        let deadline = Instant::now() + PATIENCE;
        for _ in 0..MOST_RESTARTS {
            let Some(generation) = self.copy(&tenant, Some(deadline)).await? else {
                return Ok(Vec::new());
            };
            let found = tenant.search(&self.embedder, query, limit.min(MOST_RESULTS)).await?;
            // Had the copy been wiped or rebuilt meanwhile, the search would have seen a part.
            if tenant.marker().await?.is_some_and(|marker| marker.generation == generation) {
                return Ok(found);
            }
        }
        Err(IndexError::Behind)
    }

    async fn catch_up(&self) -> Result<()> {
        let shapes = self.shapes_in_qdrant().await?;
        let mut outcome = Ok(());
        for workspace in table::workspaces(self.store.pool()).await? {
            match self.copy_workspace(&workspace, shapes.clone()).await {
                // One workspace's trouble must not hold up the others.
                Err(error @ (IndexError::Refused(_) | IndexError::Behind)) => outcome = Err(error),
                other => other?,
            }
        }
        outcome
    }

    async fn rebuild(&self, workspace: &str) -> Result<()> {
        for shape in self.shapes_in_qdrant().await? {
            self.tenant(workspace, shape).clear().await?;
        }
        self.copy_workspace(workspace, BTreeSet::new()).await
    }
}
