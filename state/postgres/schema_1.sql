-- Format version 1. Once released, a migration never changes.
--
-- `record` is the whole record as JSON; jsonb would refuse \u0000. The other
-- columns are derived from it. A digest stands for a text that could overflow
-- an index row. `recency` is a time in microseconds, negated, so that one row
-- comparison resumes a list that is newest first and then by id.
--
-- No two indexes of a table can serve one query, so a plan never depends on
-- statistics: see queries.go before adding one.

CREATE TABLE catalog (
    version integer NOT NULL,
    id      text NOT NULL
);
CREATE UNIQUE INDEX catalog_has_one_row ON catalog ((true));

CREATE TABLE projects (
    project integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    org     text COLLATE "C" NOT NULL,
    name    text COLLATE "C" NOT NULL,
    record  text NOT NULL,
    UNIQUE (org, name)
);

CREATE TABLE environments (
    project integer,
    name    text COLLATE "C",
    record  text NOT NULL,
    PRIMARY KEY (project, name)
);

CREATE TABLE definitions (
    project integer,
    env     text COLLATE "C",
    kind    text COLLATE "C",
    name    text COLLATE "C",
    record  text NOT NULL,
    PRIMARY KEY (project, env, kind, name)
);

CREATE TABLE entities (
    project integer,
    id      text COLLATE "C",
    env     text COLLATE "C" NOT NULL,
    type    text COLLATE "C" NOT NULL,
    name    text COLLATE "C" NOT NULL,
    owner   text COLLATE "C" NOT NULL,
    record  text NOT NULL,
    PRIMARY KEY (id, project)
);
CREATE UNIQUE INDEX entities_by_name ON entities (project, env, type, name);
CREATE INDEX entities_by_owner ON entities ((project::text || '/' || env || '/' || owner)) WHERE owner <> '';

CREATE TABLE entity_counts (
    project integer,
    env     text COLLATE "C",
    type    text COLLATE "C",
    count   bigint NOT NULL,
    PRIMARY KEY (project, env, type)
);

CREATE TABLE memberships (
    project     integer,
    env         text COLLATE "C",
    cell_digest text COLLATE "C",
    type        text COLLATE "C",
    name        text COLLATE "C",
    count       bigint NOT NULL,
    PRIMARY KEY (project, env, cell_digest, type, name)
);

CREATE TABLE relationships (
    project integer,
    id      text COLLATE "C",
    env     text COLLATE "C" NOT NULL,
    type    text COLLATE "C" NOT NULL,
    from_id text COLLATE "C" NOT NULL,
    to_id   text COLLATE "C" NOT NULL,
    owner   text COLLATE "C" NOT NULL,
    record  text NOT NULL,
    PRIMARY KEY (id, project)
);
CREATE UNIQUE INDEX relationships_by_source ON relationships (project, env, type, from_id, to_id);
CREATE INDEX relationships_by_target ON relationships (to_id, type);
CREATE INDEX relationships_by_owner ON relationships ((project::text || '/' || env || '/' || owner)) WHERE owner <> '';

CREATE TABLE arrival_counts (
    project integer,
    env     text COLLATE "C",
    type    text COLLATE "C",
    to_id   text COLLATE "C",
    state   text COLLATE "C",
    count   bigint NOT NULL,
    PRIMARY KEY (project, env, type, to_id, state)
);

CREATE TABLE events (
    project      integer,
    id           text COLLATE "C",
    env          text COLLATE "C" NOT NULL,
    entity_id    text COLLATE "C" NOT NULL,
    field_digest text COLLATE "C" NOT NULL,
    live         boolean NOT NULL,
    recency      bigint NOT NULL,
    record       text NOT NULL,
    PRIMARY KEY (id, project)
);
CREATE INDEX events_by_entity ON events (entity_id);
CREATE UNIQUE INDEX events_one_live_per_field ON events (entity_id, field_digest, project) WHERE live;
CREATE INDEX events_live ON events (project, env, recency, id) WHERE live;
CREATE INDEX events_closed ON events (project, env, recency, id) WHERE NOT live;

CREATE TABLE opening_counts (
    project integer,
    env     text COLLATE "C",
    opens   bigint,
    count   bigint NOT NULL,
    PRIMARY KEY (project, env, opens)
);

CREATE TABLE terraform_reads (
    project        integer,
    env            text COLLATE "C",
    tag_digest     text COLLATE "C",
    lineage_digest text COLLATE "C",
    record         text NOT NULL,
    PRIMARY KEY (project, env, tag_digest, lineage_digest)
);

CREATE TABLE sightings (
    project   integer,
    env       text COLLATE "C",
    entity_id text COLLATE "C",
    record    text NOT NULL,
    PRIMARY KEY (project, env, entity_id)
);

CREATE TABLE missing_entities (
    project   integer,
    env       text COLLATE "C",
    entity_id text COLLATE "C",
    count     bigint NOT NULL,
    PRIMARY KEY (project, env, entity_id)
);

CREATE TABLE revisions (
    project  integer,
    revision bigint,
    record   text NOT NULL,
    PRIMARY KEY (project, revision)
);

CREATE TABLE edits (
    project   integer,
    revision  bigint,
    position  bigint,
    entity_id text COLLATE "C" NOT NULL,
    record    text NOT NULL,
    PRIMARY KEY (project, revision, position)
);
CREATE INDEX edits_by_entity ON edits (entity_id) WHERE entity_id <> '';

CREATE TABLE tokens (
    project integer,
    id      text COLLATE "C",
    hash    text COLLATE "C" NOT NULL,
    record  text NOT NULL,
    PRIMARY KEY (project, id)
);
CREATE INDEX tokens_by_hash ON tokens (hash);

CREATE TABLE secret_values (
    project integer,
    env     text COLLATE "C",
    name    text COLLATE "C",
    record  text NOT NULL,
    PRIMARY KEY (project, env, name)
);

CREATE TABLE runs (
    project integer,
    id      text COLLATE "C",
    env     text COLLATE "C" NOT NULL,
    live    boolean NOT NULL,
    recency bigint NOT NULL,
    record  text NOT NULL,
    PRIMARY KEY (id, project)
);
CREATE INDEX runs_live ON runs (project, env, recency, id) WHERE live;
CREATE INDEX runs_finished ON runs (project, env, recency, id) WHERE NOT live;
