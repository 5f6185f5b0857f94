//! One workspace's points in one collection. Every request for points is made here, and scoped.

use qdrant_client::qdrant::{
    Condition, CreateCollectionBuilder, CreateFieldIndexCollectionBuilder, DeletePointsBuilder,
    Distance, FieldType, Filter, HnswConfigDiffBuilder, IntegerIndexParamsBuilder,
    KeywordIndexParamsBuilder, NamedVectors, PointId, PointStruct, PointsOperationResponse,
    QueryPointsBuilder, Range, ScrollPointsBuilder, SetPayloadPointsBuilder, UpdateStatus,
    UpsertPointsBuilder, Value, VectorParamsBuilder, VectorsConfigBuilder, r#match::MatchValue,
    payload_index_params::IndexParams,
};

use super::connection::Connection;
use crate::index::{
    IndexError, Result, Space,
    changes::{Cursor, Page},
    vector,
};

/// Named, because only then may a point go without it.
const VECTOR: &str = "meaning";
const WORKSPACE: &str = "workspace";
const EMBEDDER: &str = "embedder";
const ITEM: &str = "item";
const SEQUENCE: &str = "sequence";
const GENERATION: &str = "generation";
const HEAD: &str = "head";
const STAMP: &str = "stamp";

/// How far the copy has got. It is kept in a point beside the others, and so is lost with them.
#[derive(Clone, Copy)]
pub struct Marker {
    /// Differs each time that the copy is begun anew.
    pub generation: i64,
    pub cursor: Cursor,
}

pub struct Tenant<'a> {
    pub connection: &'a Connection,
    pub collection: String,
    pub workspace: &'a str,
    pub space: Space,
    pub dimension: usize,
}

impl Tenant<'_> {
    pub async fn marker(&self) -> Result<Option<Marker>> {
        let filter = self.scoped([Condition::has_id([self.id("marker")])]);
        let request =
            ScrollPointsBuilder::new(&self.collection).filter(filter).limit(1).with_payload(true);
        let reply =
            unless_half_made(self.connection.call(self.connection.client.scroll(request)).await)?;
        Ok(reply.and_then(|mut reply| reply.result.pop()).map(|point| {
            let number = |key| point.get(key).as_integer().unwrap_or_default();
            let cursor =
                Cursor { sequence: number(SEQUENCE), head: number(HEAD), stamp: number(STAMP) };
            Marker { generation: number(GENERATION), cursor }
        }))
    }

    pub async fn create_collection(&self) -> Result<()> {
        let mut vectors = VectorsConfigBuilder::default();
        let params = VectorParamsBuilder::new(self.dimension as u64, Distance::Cosine);
        vectors.add_named_vector_params(VECTOR, params);
        // A graph for each workspace and none across them.
        let graphs = HnswConfigDiffBuilder::default().m(0).payload_m(16);
        let request = CreateCollectionBuilder::new(&self.collection)
            .vectors_config(vectors)
            .hnsw_config(graphs);
        self.connection.call(self.connection.client.create_collection(request)).await.map(drop)
    }

    /// Makes the collection, its payload indexes and the marker, where they are missing.
    pub async fn begin(&self, generation: i64) -> Result<()> {
        self.create_collection().await?;
        let Connection { client, .. } = self.connection;
        let keyword = KeywordIndexParamsBuilder::default;
        let integer = || IntegerIndexParamsBuilder::new(true, true).enable_hnsw(false);
        let indexes: [(_, _, IndexParams); 4] = [
            (WORKSPACE, FieldType::Keyword, keyword().is_tenant(true).into()),
            (EMBEDDER, FieldType::Keyword, keyword().enable_hnsw(false).into()),
            (SEQUENCE, FieldType::Integer, integer().into()),
            (GENERATION, FieldType::Integer, integer().into()),
        ];
        for (field, kind, params) in indexes {
            let request = CreateFieldIndexCollectionBuilder::new(&self.collection, field, kind);
            let request = request.field_index_params(params).wait(true);
            applied(self.connection.call(client.create_field_index(request)).await?)?;
        }

        let payload = [
            (WORKSPACE, Value::from(self.workspace)),
            (GENERATION, generation.into()),
            (SEQUENCE, 0.into()),
        ];
        let marker = PointStruct::new(self.id("marker"), NamedVectors::default(), payload);
        self.upsert(vec![marker], 0).await
    }

    /// A removal leaves a point without a vector, for a late write to lose against.
    pub async fn write(&self, page: &Page) -> Result<()> {
        let points = page.changes.iter().map(|change| {
            let vectors = match &change.vector {
                Some(values) if values.len() == self.dimension => {
                    NamedVectors::default().add_vector(VECTOR, vector::unit(values))
                }
                _ => NamedVectors::default(),
            };
            let payload = [
                (WORKSPACE, Value::from(self.workspace)),
                (EMBEDDER, digest(&change.embedder).into()),
                (ITEM, change.item.into()),
                (SEQUENCE, page.next.head.into()),
            ];
            PointStruct::new(self.id(&change.item.to_string()), vectors, payload)
        });
        self.upsert(points.collect(), page.next.head).await
    }

    /// Does nothing if the marker is further on, or of another generation.
    pub async fn advance(&self, Marker { generation, cursor }: Marker) -> Result<()> {
        let filter = self.scoped([
            Condition::has_id([self.id("marker")]),
            Condition::matches(GENERATION, generation),
            older_than(cursor.sequence),
        ]);
        let payload = [(SEQUENCE, cursor.sequence), (HEAD, cursor.head), (STAMP, cursor.stamp)];
        let payload =
            qdrant_client::Payload::from(payload.map(|(key, number)| (key, Value::from(number))));
        let request = SetPayloadPointsBuilder::new(&self.collection, payload)
            .points_selector(filter)
            .wait(true);
        applied(self.connection.call(self.connection.client.set_payload(request)).await?)
    }

    /// The marker too.
    pub async fn clear(&self) -> Result<()> {
        let request = DeletePointsBuilder::new(&self.collection).points(self.scoped([])).wait(true);
        let reply = self.connection.call(self.connection.client.delete_points(request)).await;
        applied(unless_half_made(reply)?)
    }

    pub async fn search(
        &self,
        embedder: &str,
        query: &[f32],
        limit: usize,
    ) -> Result<Vec<(i64, f32)>> {
        let request = QueryPointsBuilder::new(&self.collection)
            .query(vector::unit(query))
            .using(VECTOR)
            .filter(self.scoped([keyword_is(EMBEDDER, &digest(embedder))]))
            .limit(limit as u64)
            .with_payload(true);
        let reply = self.connection.call(self.connection.client.query(request)).await?;
        let points = reply.into_iter().flat_map(|reply| reply.result);
        let mut found: Vec<_> = points
            .filter_map(|point| Some((point.get(ITEM).as_integer()?, point.score.clamp(-1.0, 1.0))))
            .collect();
        found.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0)));
        Ok(found)
    }

    /// Adds new points, and replaces only those from before `sequence`.
    async fn upsert(&self, points: Vec<PointStruct>, sequence: i64) -> Result<()> {
        let filter = self.scoped([older_than(sequence)]);
        let request =
            UpsertPointsBuilder::new(&self.collection, points).update_filter(filter).wait(true);
        applied(self.connection.call(self.connection.client.upsert_points(request)).await?)
    }

    fn scoped<const N: usize>(&self, conditions: [Condition; N]) -> Filter {
        Filter::must([keyword_is(WORKSPACE, self.workspace)].into_iter().chain(conditions))
    }

    /// A UUID that is the same on every replica.
    fn id(&self, name: &str) -> PointId {
        let hex = digest(&format!("{name}/{}", self.workspace));
        [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-").into()
    }
}

/// 32 hexadecimal digits.
fn digest(text: &str) -> String {
    inkloop_store::hash(text.as_bytes()).chars().take(32).collect()
}

/// Given a plain string with a space in it, the client would ask for a full-text match.
fn keyword_is(field: &str, value: &str) -> Condition {
    Condition::matches(field, MatchValue::Keyword(value.to_owned()))
}

fn older_than(sequence: i64) -> Condition {
    Condition::range(SEQUENCE, Range { lt: Some(sequence as f64), ..Range::default() })
}

/// In strict mode, a filter is refused until its field is indexed. The replica that made the
/// collection may not have got that far, or may have died, and then it holds no points yet.
fn unless_half_made<T>(reply: Result<Option<T>>) -> Result<Option<T>> {
    match reply {
        Err(IndexError::Refused(cause)) if cause.contains("Index required") => Ok(None),
        other => other,
    }
}

/// A missing collection is no error here: the marker has gone with it, and that is noticed.
fn applied(reply: Option<PointsOperationResponse>) -> Result<()> {
    match reply.and_then(|reply| reply.result).map(|result| result.status()) {
        None | Some(UpdateStatus::Completed) => Ok(()),
        Some(other) => {
            Err(IndexError::Unavailable(format!("a write ended as {}", other.as_str_name())))
        }
    }
}
