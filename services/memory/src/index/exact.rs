//! The exact scan: a replica keeps a quantised copy of each space that it has searched.

use std::{
    collections::HashMap,
    sync::{self, Arc, PoisonError},
};

use inkloop_store::Store;
use tokio::sync::{Mutex, OwnedRwLockReadGuard, RwLock};

use super::{
    Index, IndexError, MOST_RESULTS, Result, Space,
    changes::{self, Change, Cursor, Since},
    matrix::Matrix,
    vector,
};

const PAGE: usize = 500;
/// A smaller scan is over sooner than another thread could take it.
const LARGE_BYTES: usize = 512 << 10;

/// By dimension.
type Matrices = HashMap<usize, Matrix>;
type Copies = HashMap<(String, Space), Arc<SpaceCopy>>;

#[derive(Default)]
struct SpaceCopy {
    /// Held while refreshing, so that changes are fetched once and scans can go on meanwhile.
    cursor: Mutex<Cursor>,
    matrices: Arc<RwLock<Matrices>>,
}

pub struct ExactScan {
    store: Store,
    embedder: String,
    copies: sync::Mutex<Copies>,
}

impl ExactScan {
    pub fn new(store: Store, embedder: &str) -> Self {
        Self { store, embedder: embedder.to_owned(), copies: sync::Mutex::default() }
    }

    fn copies(&self) -> sync::MutexGuard<'_, Copies> {
        self.copies.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn refreshed(
        &self,
        workspace: &str,
        space: Space,
    ) -> Result<OwnedRwLockReadGuard<Matrices>> {
        let copy = self.copies().entry((workspace.to_owned(), space)).or_default().clone();
        let mut cursor = copy.cursor.lock().await;
        loop {
            match changes::since(self.store.pool(), workspace, space, *cursor, PAGE).await? {
                Since::Nothing => break,
                Since::Diverged => {
                    copy.matrices.write().await.clear();
                    *cursor = Cursor::default();
                }
                Since::Changed(page) => {
                    self.apply(&mut *copy.matrices.write().await, page.changes);
                    *cursor = page.next;
                    if page.is_last {
                        break;
                    }
                }
            }
        }
        Ok(copy.matrices.clone().read_owned().await)
    }

    fn apply(&self, matrices: &mut Matrices, changes: Vec<Change>) {
        for Change { item, embedder, vector } in changes {
            matrices.values_mut().for_each(|matrix| matrix.remove(item));
            if let Some(values) = vector.filter(|_| embedder == self.embedder) {
                let matrix = matrices.entry(values.len()).or_insert_with_key(|&n| Matrix::new(n));
                matrix.insert(item, &vector::unit(&values));
            }
        }
    }
}

#[async_trait::async_trait]
impl Index for ExactScan {
    async fn nearest(
        &self,
        workspace: &str,
        space: Space,
        query: &[f32],
        limit: usize,
    ) -> Result<Vec<(i64, f32)>> {
        vector::check(query)?;
        let matrices = self.refreshed(workspace, space).await?;
        let Ok(matrix) = OwnedRwLockReadGuard::try_map(matrices, |all| all.get(&query.len()))
        else {
            return Ok(Vec::new());
        };
        let (query, is_large) = (vector::unit(query), matrix.size() >= LARGE_BYTES);
        let scan = move || matrix.nearest(&query, limit.min(MOST_RESULTS));
        if is_large {
            tokio::task::spawn_blocking(scan).await.map_err(IndexError::Interrupted)
        } else {
            Ok(scan())
        }
    }

    async fn catch_up(&self) -> Result<()> {
        let held: Vec<_> = self.copies().keys().cloned().collect();
        for (workspace, space) in held {
            self.refreshed(&workspace, space).await?;
        }
        Ok(())
    }

    async fn rebuild(&self, workspace: &str) -> Result<()> {
        let held: Vec<_> =
            self.copies().extract_if(|key, _| key.0 == workspace).map(|(key, _)| key.1).collect();
        for space in held {
            self.refreshed(workspace, space).await?;
        }
        Ok(())
    }
}
