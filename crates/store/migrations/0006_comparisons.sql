-- A comparison is hidden as a trial's job is, but can be fetched by its id and is kept.
ALTER TABLE jobs ADD COLUMN comparison boolean NOT NULL DEFAULT false;
