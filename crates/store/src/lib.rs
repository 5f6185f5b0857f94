//! Postgres: the pool, migrations, jobs and blobs.
