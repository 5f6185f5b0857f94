-- Tells apart two folders of one name, so that adding one never drops the other's files.
ALTER TABLE documents ADD COLUMN folder_id text NOT NULL DEFAULT '';
