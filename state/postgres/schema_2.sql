-- Format version 2. It only adds tables, so it waits for no reader and takes no
-- longer for a large catalog.

CREATE TABLE unwatched_entities (
    project   integer,
    env       text COLLATE "C",
    entity_id text COLLATE "C",
    count     bigint NOT NULL,
    PRIMARY KEY (project, env, entity_id)
);

CREATE TABLE source_health (
    project integer,
    env     text COLLATE "C",
    source  text COLLATE "C",
    record  text NOT NULL,
    PRIMARY KEY (project, env, source)
);

CREATE TABLE unmanaged (
    project integer,
    env     text COLLATE "C",
    source  text COLLATE "C",
    record  text NOT NULL,
    PRIMARY KEY (project, env, source)
);

CREATE TABLE notifications (
    project integer,
    env     text COLLATE "C",
    id      text COLLATE "C",
    record  text NOT NULL,
    PRIMARY KEY (project, env, id)
);

CREATE TABLE deleted_entities (
    project integer,
    env     text COLLATE "C",
    type    text COLLATE "C",
    name    text COLLATE "C",
    record  text NOT NULL,
    PRIMARY KEY (project, env, type, name)
);

-- GRANT ... ON ALL TABLES covers only the tables that existed then. So that every
-- role can go on as before, whoever migrates, the new tables get the grants of
-- `entities`, and its owner too if this role may give them away.
DO $$
DECLARE
    old_owner oid;
    old_grants aclitem[];
    added regclass;
    granted record;
BEGIN
    SELECT relowner, coalesce(relacl, acldefault('r', relowner)) INTO old_owner, old_grants
    FROM pg_class WHERE oid = 'entities'::regclass;

    FOREACH added IN ARRAY
        '{unwatched_entities, source_health, unmanaged, notifications, deleted_entities}'::regclass[]
    LOOP
        FOR granted IN SELECT * FROM aclexplode(old_grants) LOOP
            EXECUTE format('GRANT %s ON %s TO %s', granted.privilege_type, added,
                CASE granted.grantee WHEN 0 THEN 'PUBLIC' ELSE granted.grantee::regrole::text END);
        END LOOP;
        BEGIN
            EXECUTE format('ALTER TABLE %s OWNER TO %s', added, old_owner::regrole);
        EXCEPTION WHEN insufficient_privilege THEN
            NULL; -- the old owner has its privileges through the grants
        END;
    END LOOP;
END $$;
