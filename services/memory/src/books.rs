//! MEMORY.md and USER.md in Postgres.

use inkloop_models::{Caller, cosine};
use inkloop_proto::{self as proto, EditNotesResponse};
use sqlx::PgExecutor;

use crate::{
    Memory, Result,
    error::{MemoryError, invalid},
    lessons::{Relation, relate},
    notes::{Book, Done, Entry, NoteError, Notebook},
};

const FILE_BYTES: usize = 256 << 10;
/// Of one job's orders, and of the lines of one report.
const MOST_ORDERS: usize = 10;
const MOST_LINES: usize = 500;

type Outcome = std::result::Result<Vec<Done>, NoteError>;

fn book(name: &str) -> Result<Book> {
    let named = [Book::Memory, Book::User].into_iter().find(|book| key(*book) == name);
    named.ok_or_else(|| invalid("that is not a book of notes; use memory or user"))
}

fn key(book: Book) -> &'static str {
    if book == Book::Memory { "memory" } else { "user" }
}

fn report(reply: &mut EditNotesResponse, done: Vec<Done>) {
    for each in done {
        let lines =
            if matches!(each, Done::Refused { .. }) { &mut reply.refused } else { &mut reply.done };
        match lines.len() {
            ..MOST_LINES => lines.push(each.to_string()),
            MOST_LINES => lines.push("and more".into()),
            _ => {}
        }
    }
}

impl Memory {
    pub(crate) async fn get_notes(&self, request: proto::GetNotesRequest) -> Result<proto::Notes> {
        let book = book(&request.book)?;
        let notebook = self.notebook(self.store.pool(), &request.workspace, book).await?;
        let hermes = request.hermes.then(|| notebook.export_hermes());
        let entry =
            |it: Entry| proto::NoteEntry { notes: it.notes(), title: it.title, body: it.body };
        Ok(proto::Notes {
            entries: notebook.entries().iter().cloned().map(entry).collect(),
            limit: self.limit(book) as u32,
            warnings: hermes.iter().filter_map(|file| file.warning.clone()).collect(),
            file: hermes.map_or_else(|| notebook.export(), |file| file.text),
        })
    }

    pub(crate) async fn edit_notes(
        &self,
        request: proto::EditNotesRequest,
    ) -> Result<EditNotesResponse> {
        let proto::EditNotesRequest { workspace, book: name, add, remove, file, exact } = request;
        if [&add, &remove, &file].into_iter().flatten().any(|text| text.len() > FILE_BYTES) {
            return Err(invalid(
                "that is over 256 KB, far more than notes hold; put long texts in the library",
            ));
        }
        let edit = |notebook: &mut Notebook| match (&add, &remove, &file) {
            (.., Some(file)) => Ok(notebook.import(file)),
            (_, Some(old), _)
                if exact && !notebook.notes().iter().any(|it| it.trim() == old.trim()) =>
            {
                Err(NoteError::Gone)
            }
            (Some(new), Some(old), _) => notebook.replace(old, new),
            (Some(new), None, _) => notebook.add(new),
            (None, Some(old), _) => notebook.remove(old),
            (None, None, None) => Err(NoteError::Blank),
        };
        let book = book(&name)?;
        let (outcome, entries) = self.edit(&workspace, book, edit).await?;
        let mut reply =
            EditNotesResponse { entries, limit: self.limit(book) as u32, ..Default::default() };
        let refusal = |why: NoteError| match why {
            NoteError::Gone => MemoryError::Stale(why.to_string()),
            _ => invalid(why),
        };
        report(&mut reply, outcome.map_err(refusal)?);
        Ok(reply)
    }

    /// Takes down a job's standing orders. One that contradicts a note corrects it.
    pub(crate) async fn note(
        &self,
        workspace: &str,
        orders: Vec<(Book, String)>,
        caller: &Caller,
    ) -> Result<EditNotesResponse> {
        let mut reply = EditNotesResponse::default();
        if orders.len() > MOST_ORDERS {
            reply.refused.push(format!("only the first {MOST_ORDERS} notes were taken; add the rest with `inkloop notes add`"));
        }
        for (book, order) in orders.into_iter().take(MOST_ORDERS) {
            let held = self.notebook(self.store.pool(), workspace, book).await?.notes();
            let corrected = self.contradicted(&order, held, caller).await?;
            let edit = |notebook: &mut Notebook| match corrected
                .filter(|old| notebook.notes().contains(old))
            {
                Some(old) => notebook.replace(&old, &order),
                None => notebook.add(&order),
            };
            match self.edit(workspace, book, edit).await?.0 {
                Ok(done) => report(&mut reply, done),
                Err(why) => reply.refused.push(format!("a note was not taken: {why}")),
            }
        }
        Ok(reply)
    }

    async fn contradicted(
        &self,
        order: &str,
        notes: Vec<String>,
        caller: &Caller,
    ) -> Result<Option<String>> {
        if notes.is_empty() {
            return Ok(None);
        }
        let (calibration, own) = (self.calibration().await?, self.embed_one(order, caller).await?);
        let vectors = self.embed(&notes, caller).await?;
        let nearness = vectors.iter().map(|vector| calibration.as_built_in(cosine(&own, vector)));
        let opposed = notes
            .into_iter()
            .zip(nearness)
            .filter(|(note, cosine)| relate(order, note, *cosine) == Relation::Contradicts);
        Ok(opposed.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(note, _)| note))
    }

    /// Also gives the number of entries after the edit.
    async fn edit(
        &self,
        workspace: &str,
        book: Book,
        edit: impl FnOnce(&mut Notebook) -> Outcome,
    ) -> Result<(Outcome, u32)> {
        let mut transaction = self.store.pool().begin().await?;
        // Locks the row, whether or not it was there.
        sqlx::query("INSERT INTO notes (workspace, book) VALUES ($1, $2) ON CONFLICT (workspace, book) DO UPDATE SET book = $2")
            .bind(workspace)
            .bind(key(book))
            .execute(&mut *transaction)
            .await?;
        let mut notebook = self.notebook(&mut *transaction, workspace, book).await?;
        let outcome = edit(&mut notebook);
        let column =
            |value: fn(&Entry) -> String| notebook.entries().iter().map(value).collect::<Vec<_>>();
        sqlx::query("UPDATE notes SET titles = $3, bodies = $4, texts = $5 WHERE workspace = $1 AND book = $2")
            .bind(workspace)
            .bind(key(book))
            .bind(column(|entry| entry.title.clone()))
            .bind(column(|entry| entry.body.clone()))
            .bind(column(Entry::text))
            .execute(&mut *transaction)
            .await?;
        transaction.commit().await?;
        Ok((outcome, notebook.entries().len() as u32))
    }

    async fn notebook(
        &self,
        executor: impl PgExecutor<'_>,
        workspace: &str,
        book: Book,
    ) -> Result<Notebook> {
        let query = sqlx::query_as(
            "SELECT unnest(titles), unnest(bodies) FROM notes WHERE workspace = $1 AND book = $2",
        );
        let rows: Vec<(String, String)> =
            query.bind(workspace).bind(key(book)).fetch_all(executor).await?;
        let entries = rows.into_iter().map(|(title, body)| Entry { title, body });
        Ok(Notebook::new(book, self.limit(book), entries.collect()))
    }
}
