BEGIN TRANSACTION;
CREATE TABLE application_versions (
    version_id TEXT NOT NULL PRIMARY KEY,
    version_name TEXT NOT NULL UNIQUE,
    version_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL);
INSERT INTO "application_versions" VALUES('3214a318-8484-46d9-9465-0e6cd54c9be5','1',1798194593000,1798194593000,'whyred');
CREATE TABLE chores (
	name TEXT NOT NULL, 
	started_at DOUBLE NOT NULL, 
	done_up_to DOUBLE, 
	CONSTRAINT pk_chores PRIMARY KEY (name)
);
INSERT INTO "chores" VALUES('prune',1.79819459396348953249e+09,NULL);
CREATE TABLE commands (
	repository_id BIGINT NOT NULL, 
	pull BIGINT NOT NULL, 
	comment_id BIGINT NOT NULL, 
	costly BOOLEAN NOT NULL, 
	accepted BOOLEAN NOT NULL, 
	given_at DOUBLE NOT NULL, 
	CONSTRAINT pk_commands PRIMARY KEY (repository_id, pull, comment_id), 
	CONSTRAINT fk_commands_repository_id FOREIGN KEY(repository_id) REFERENCES repositories (id) ON DELETE CASCADE
);
CREATE TABLE dbos_migrations (version INTEGER NOT NULL PRIMARY KEY);
INSERT INTO "dbos_migrations" VALUES(142);
CREATE TABLE "durable_object_state" (
    "application_name" TEXT NOT NULL,
    "object_name" TEXT NOT NULL,
    "object_id" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "value" TEXT NOT NULL,
    "serialization" TEXT,
    "updated_at" INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY ("application_name", "object_name", "object_id", "key")
);
CREATE TABLE "external_objects" (
    "object_key" TEXT NOT NULL,
    "store_id" TEXT NOT NULL,
    "workflow_uuid" TEXT NOT NULL,
    "created_at" INTEGER NOT NULL,
    PRIMARY KEY ("store_id", "object_key")
);
CREATE TABLE failed_tasks (
	id TEXT NOT NULL, 
	task JSON NOT NULL, 
	installation BIGINT, 
	repository TEXT, 
	reason TEXT NOT NULL, 
	failed_at DOUBLE NOT NULL, 
	retry_requested BOOLEAN NOT NULL, 
	CONSTRAINT pk_failed_tasks PRIMARY KEY (id)
);
INSERT INTO "failed_tasks" VALUES('d87592c8490671674848e709','{"kind": "analyse", "args": {"repository_id": 1002, "run": 1006, "attempt": 1}, "key": "1002/run/1006", "heavy": true, "delay": 0, "installation": 1001, "repository": "failed/shop", "run": 1006, "delivery": "delivery-failed", "received_at": 1798194593.9355078, "format": 1}',1001,'failed/shop','Unavailable: GET /repos/{owner}/{repo}/actions/runs/{run_id}/attempts/{attempt}/jobs: 502 Server Error',1.79819459540915226936e+09,0);
CREATE TABLE fingerprints (
	repository_id BIGINT NOT NULL, 
	run_id BIGINT NOT NULL, 
	attempt BIGINT NOT NULL, 
	job_id BIGINT NOT NULL, 
	fingerprint TEXT NOT NULL, 
	CONSTRAINT pk_fingerprints PRIMARY KEY (repository_id, run_id, attempt, job_id, fingerprint), 
	CONSTRAINT fk_fingerprints_repository_id_run_id_attempt_job_id FOREIGN KEY(repository_id, run_id, attempt, job_id) REFERENCES jobs (repository_id, run_id, attempt, id) ON DELETE CASCADE
);
INSERT INTO "fingerprints" VALUES(3002,3006,1,3007,'6684db8bf4ca84da');
CREATE TABLE jobs (
	repository_id BIGINT NOT NULL, 
	run_id BIGINT NOT NULL, 
	attempt BIGINT NOT NULL, 
	id BIGINT NOT NULL, 
	name TEXT NOT NULL, 
	outcome TEXT NOT NULL, 
	conclusion TEXT NOT NULL, 
	url TEXT NOT NULL, 
	started_at DOUBLE NOT NULL, 
	diagnosis JSON, 
	unread TEXT, 
	CONSTRAINT pk_jobs PRIMARY KEY (repository_id, run_id, attempt, id), 
	CONSTRAINT fk_jobs_repository_id_run_id_attempt FOREIGN KEY(repository_id, run_id, attempt) REFERENCES runs (repository_id, id, attempt) ON DELETE CASCADE
);
INSERT INTO "jobs" VALUES(3002,3006,1,3007,'test','failed','failure','https://github.com/publishing/shop/actions/runs/3006/job/3007',1798194585.0,'{"verdict": "failed", "flaky_tests": [], "findings": [{"headline": "KeyError: ''publishing''", "origin": "log", "log_line": 12, "kind": "exception", "tool": "python", "confidence": "high", "fatal": true, "step": "Run tests", "test": null, "location": {"path": "shop/tax.py", "line": 41}, "hint": null, "fingerprint": "6684db8bf4ca84da", "excerpt": [{"log_line": 10, "text": "  File \"shop/tax.py\", line 41, in rate_for"}, {"log_line": 11, "text": "    return look_up(order)"}, {"log_line": 12, "text": "KeyError: ''publishing''"}], "count": 1, "tests": [], "places": [{"path": "shop/tax.py", "line": 41}], "reproduce": null, "rule": null, "step_number": 3, "step_line": 8, "exit_code_only": false}], "omitted": 0, "gate": false, "notes": []}',NULL);
CREATE TABLE links (
	repository_id BIGINT NOT NULL, 
	run_id BIGINT NOT NULL, 
	pull BIGINT NOT NULL, 
	head_sha TEXT NOT NULL, 
	base_ref TEXT NOT NULL, 
	base_sha TEXT NOT NULL, 
	CONSTRAINT pk_links PRIMARY KEY (repository_id, run_id, pull), 
	CONSTRAINT fk_links_repository_id FOREIGN KEY(repository_id) REFERENCES repositories (id) ON DELETE CASCADE
);
INSERT INTO "links" VALUES(3002,3006,1,'3005300530053005300530053005300530053005','main','3004300430043004300430043004300430043004');
CREATE TABLE mutes (
	repository_id BIGINT NOT NULL, 
	pull BIGINT NOT NULL, 
	by_writer BOOLEAN NOT NULL, 
	comment_id BIGINT NOT NULL, 
	muted BOOLEAN NOT NULL, 
	CONSTRAINT pk_mutes PRIMARY KEY (repository_id, pull, by_writer), 
	CONSTRAINT fk_mutes_repository_id FOREIGN KEY(repository_id) REFERENCES repositories (id) ON DELETE CASCADE
);
CREATE TABLE notifications (
    message_uuid TEXT NOT NULL DEFAULT (hex(randomblob(16))) PRIMARY KEY,
    destination_uuid TEXT NOT NULL,
    topic TEXT,
    message TEXT NOT NULL,
    created_at_epoch_ms INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000), "serialization" TEXT DEFAULT NULL, "consumed" BOOLEAN NOT NULL DEFAULT FALSE, consumed_by_function_id INTEGER,
    FOREIGN KEY (destination_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE "operation_outputs" (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    function_name TEXT NOT NULL DEFAULT '',
    output TEXT,
    error TEXT,
    child_workflow_id TEXT,
    started_at_epoch_ms INTEGER,
    completed_at_epoch_ms INTEGER,
    serialization TEXT,
    application_name TEXT DEFAULT NULL,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY (workflow_uuid, function_id)
);
INSERT INTO "operation_outputs" VALUES('d87592c8490671674848e709',1,'attempt','{"enqueue":[],"failure":"Unavailable: GET /repos/{owner}/{repo}/actions/runs/{run_id}/attempts/{attempt}/jobs: 502 Server Error"}',NULL,NULL,1798194594165,1798194595359,'portable_json','whyred',1798194595000);
INSERT INTO "operation_outputs" VALUES('d87592c8490671674848e709',2,'settle','null',NULL,NULL,1798194595390,1798194595415,'portable_json','whyred',1798194595000);
INSERT INTO "operation_outputs" VALUES('97ee9220e05c34f65168261a',1,'attempt','{"enqueue":[{"task":{"kind":"analyse","args":{"repository_id":2002,"run":2006,"attempt":1},"key":"2002/run/2006","heavy":true,"delay":11.397905837357094,"installation":2001,"repository":"delayed/shop","run":2006,"delivery":"delivery-delayed","received_at":1798194595.4580307,"format":1},"failures":0}],"failure":null}',NULL,NULL,1798194595482,1798194595536,'portable_json','whyred',1798194595000);
INSERT INTO "operation_outputs" VALUES('97ee9220e05c34f65168261a',2,'settle','null',NULL,NULL,1798194595550,1798194595583,'portable_json','whyred',1798194595000);
INSERT INTO "operation_outputs" VALUES('0cd426cc48b87e0a77147b42',1,'attempt','{"enqueue":[{"task":{"kind":"comment","args":{"repository_id":3002,"pull":1},"key":"3002/pull/1","heavy":false,"delay":0,"installation":3001,"repository":"publishing/shop","run":3006,"delivery":"delivery-publishing","received_at":1798194595.5539012,"format":1},"failures":0},{"task":{"kind":"check","args":{"repository_id":3002,"sha":"3005300530053005300530053005300530053005"},"key":"3002/commit/3005300530053005300530053005300530053005","heavy":false,"delay":0,"installation":3001,"repository":"publishing/shop","run":3006,"delivery":"delivery-publishing","received_at":1798194595.5539012,"format":1},"failures":0}],"failure":null}',NULL,NULL,1798194595603,1798194595857,'portable_json','whyred',1798194595000);
INSERT INTO "operation_outputs" VALUES('0cd426cc48b87e0a77147b42',2,'settle','null',NULL,NULL,1798194595864,1798194595879,'portable_json','whyred',1798194595000);
CREATE TABLE pulls (
	repository_id BIGINT NOT NULL, 
	number BIGINT NOT NULL, 
	head_repository_id BIGINT, 
	branch TEXT, 
	red_sha TEXT, 
	told JSON, 
	updated_at DOUBLE NOT NULL, 
	CONSTRAINT pk_pulls PRIMARY KEY (repository_id, number), 
	CONSTRAINT fk_pulls_repository_id FOREIGN KEY(repository_id) REFERENCES repositories (id) ON DELETE CASCADE
);
CREATE TABLE queues (
    queue_id TEXT PRIMARY KEY DEFAULT (hex(randomblob(16))),
    name TEXT NOT NULL UNIQUE,
    concurrency INTEGER,
    worker_concurrency INTEGER,
    rate_limit_max INTEGER,
    rate_limit_period_sec REAL,
    priority_enabled BOOLEAN NOT NULL DEFAULT FALSE,
    partition_queue BOOLEAN NOT NULL DEFAULT FALSE,
    polling_interval_sec REAL NOT NULL DEFAULT 1.0,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL, "partition_concurrency" INTEGER DEFAULT NULL, "partition_worker_concurrency" INTEGER DEFAULT NULL, "partition_rate_limit_max" INTEGER DEFAULT NULL, "partition_rate_limit_period_sec" REAL DEFAULT NULL);
INSERT INTO "queues" VALUES('2D3950E2FD99208B6458FFDC8AD7E37A','tasks',NULL,1,NULL,NULL,1,1,0.5,1798194593000,1798194593315,'whyred',1,NULL,NULL,NULL);
INSERT INTO "queues" VALUES('7FBF2EAC97EF86E8D675B80998C3C498','scans',NULL,1,NULL,NULL,1,1,0.5,1798194593000,1798194593356,'whyred',1,NULL,NULL,NULL);
CREATE TABLE replicas (
	id TEXT NOT NULL, 
	seen_at DOUBLE NOT NULL, 
	CONSTRAINT pk_replicas PRIMARY KEY (id)
);
CREATE TABLE repositories (
	id BIGINT NOT NULL, 
	installation_id BIGINT NOT NULL, 
	CONSTRAINT pk_repositories PRIMARY KEY (id)
);
INSERT INTO "repositories" VALUES(1002,1001);
INSERT INTO "repositories" VALUES(2002,2001);
INSERT INTO "repositories" VALUES(3002,3001);
INSERT INTO "repositories" VALUES(4002,4001);
CREATE TABLE runs (
	repository_id BIGINT NOT NULL, 
	id BIGINT NOT NULL, 
	attempt BIGINT NOT NULL, 
	workflow_id BIGINT NOT NULL, 
	workflow TEXT NOT NULL, 
	path TEXT NOT NULL, 
	event TEXT NOT NULL, 
	sha TEXT NOT NULL, 
	branch TEXT NOT NULL, 
	head_repository_id BIGINT, 
	trusted BOOLEAN NOT NULL, 
	url TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	started_at DOUBLE NOT NULL, 
	outcome TEXT NOT NULL, 
	diagnosis JSON, 
	fingerprint_version INTEGER NOT NULL, 
	withheld BOOLEAN NOT NULL, 
	stored_at DOUBLE NOT NULL, 
	CONSTRAINT pk_runs PRIMARY KEY (repository_id, id, attempt), 
	CONSTRAINT fk_runs_repository_id FOREIGN KEY(repository_id) REFERENCES repositories (id) ON DELETE CASCADE
);
INSERT INTO "runs" VALUES(3002,3006,1,3003,'CI','.github/workflows/ci.yml','pull_request','3005300530053005300530053005300530053005','change-1',3002,0,'https://github.com/publishing/shop/actions/runs/3006',1798194585.0,1798194585.0,'failed',NULL,1,0,1.79819459578892564769e+09);
CREATE TABLE streams (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    "offset" INTEGER NOT NULL, function_id INTEGER NOT NULL DEFAULT 0, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key, "offset"),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE turns (
	repository_id BIGINT NOT NULL, 
	subject TEXT NOT NULL, 
	begun BIGINT NOT NULL, 
	ended BIGINT NOT NULL, 
	updated_at DOUBLE NOT NULL, 
	CONSTRAINT pk_turns PRIMARY KEY (repository_id, subject), 
	CONSTRAINT fk_turns_repository_id FOREIGN KEY(repository_id) REFERENCES repositories (id) ON DELETE CASCADE
);
INSERT INTO "turns" VALUES(3002,'pull/1',1,0,1.79819459596179103853e+09);
CREATE TABLE whyred_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT whyred_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "whyred_version" VALUES('0002');
CREATE TABLE workflow_events (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_events_history (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, function_id, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid)
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_input (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    inputs TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_input" VALUES('d87592c8490671674848e709','{"namedArgs":{},"positionalArgs":[{"task":{"kind":"analyse","args":{"repository_id":1002,"run":1006,"attempt":1},"key":"1002/run/1006","heavy":true,"delay":0,"installation":1001,"repository":"failed/shop","run":1006,"delivery":"delivery-failed","received_at":1798194593.9355078,"format":1},"failures":0}]}',1798194593000);
INSERT INTO "workflow_input" VALUES('97ee9220e05c34f65168261a','{"namedArgs":{},"positionalArgs":[{"task":{"kind":"analyse","args":{"repository_id":2002,"run":2006,"attempt":1},"key":"2002/run/2006","heavy":true,"delay":0,"installation":2001,"repository":"delayed/shop","run":2006,"delivery":"delivery-delayed","received_at":1798194595.4580307,"format":1},"failures":0}]}',1798194595000);
INSERT INTO "workflow_input" VALUES('0cd426cc48b87e0a77147b42','{"namedArgs":{},"positionalArgs":[{"task":{"kind":"analyse","args":{"repository_id":3002,"run":3006,"attempt":1},"key":"3002/run/3006","heavy":true,"delay":0,"installation":3001,"repository":"publishing/shop","run":3006,"delivery":"delivery-publishing","received_at":1798194595.5539012,"format":1},"failures":0}]}',1798194595000);
INSERT INTO "workflow_input" VALUES('54620e61bddf38e31fd9c4a9','{"namedArgs":{},"positionalArgs":[{"task":{"kind":"analyse","args":{"repository_id":2002,"run":2006,"attempt":1},"key":"2002/run/2006","heavy":true,"delay":11.397905837357094,"installation":2001,"repository":"delayed/shop","run":2006,"delivery":"delivery-delayed","received_at":1798194595.4580307,"format":1},"failures":0}]}',1798194595000);
INSERT INTO "workflow_input" VALUES('5e64869431a1921ea53aff02','{"namedArgs":{},"positionalArgs":[{"task":{"kind":"comment","args":{"repository_id":3002,"pull":1},"key":"3002/pull/1","heavy":false,"delay":0,"installation":3001,"repository":"publishing/shop","run":3006,"delivery":"delivery-publishing","received_at":1798194595.5539012,"format":1},"failures":0}]}',1798194595000);
INSERT INTO "workflow_input" VALUES('fe7e72377651c448abd71c58','{"namedArgs":{},"positionalArgs":[{"task":{"kind":"check","args":{"repository_id":3002,"sha":"3005300530053005300530053005300530053005"},"key":"3002/commit/3005300530053005300530053005300530053005","heavy":false,"delay":0,"installation":3001,"repository":"publishing/shop","run":3006,"delivery":"delivery-publishing","received_at":1798194595.5539012,"format":1},"failures":0}]}',1798194595000);
INSERT INTO "workflow_input" VALUES('9148de817e310808cc6f7bec','{"namedArgs":{},"positionalArgs":[{"task":{"kind":"analyse","args":{"repository_id":4002,"run":4006,"attempt":1},"key":"4002/run/4006","heavy":true,"delay":0,"installation":4001,"repository":"analysing/shop","run":4006,"delivery":"delivery-analysing","received_at":1798194596.0593877,"format":1},"failures":0}]}',1798194596000);
INSERT INTO "workflow_input" VALUES('4b7fc77d0e3af1318a6b7a6f','{"namedArgs":{},"positionalArgs":[{"task":{"kind":"analyse","args":{"repository_id":5002,"run":5006,"attempt":1},"key":"5002/run/5006","heavy":true,"delay":0,"installation":5001,"repository":"waiting/shop","run":5006,"delivery":"delivery-waiting","received_at":1798194596.1734343,"format":1},"failures":0}]}',1798194596000);
INSERT INTO "workflow_input" VALUES('f4fd7015436cb660320f0072','{"namedArgs":{},"positionalArgs":[{"task":{"kind":"command","args":{"repository_id":3002,"pull":1,"comment":5000000051,"login":"alice","by_author":true,"given_at":1798194596.0,"name":"help"},"key":"3002/pull/1","heavy":false,"delay":0,"installation":3001,"repository":"publishing/shop","run":null,"delivery":"4c4a9653-7ac8-4bb5-a2f2-f2cebabe387d","received_at":1798194596.1904263,"format":1},"failures":0}]}',1798194596000);
CREATE TABLE workflow_output (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    output TEXT,
    error TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_output" VALUES('d87592c8490671674848e709','null',NULL,1798194595000);
INSERT INTO "workflow_output" VALUES('97ee9220e05c34f65168261a','null',NULL,1798194595000);
INSERT INTO "workflow_output" VALUES('0cd426cc48b87e0a77147b42','null',NULL,1798194595000);
CREATE TABLE workflow_schedules (
    schedule_id TEXT PRIMARY KEY,
    schedule_name TEXT NOT NULL UNIQUE,
    workflow_name TEXT NOT NULL,
    workflow_class_name TEXT,
    schedule TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'ACTIVE',
    context TEXT NOT NULL
, "last_fired_at" TEXT DEFAULT NULL, "automatic_backfill" BOOLEAN NOT NULL DEFAULT FALSE, "cron_timezone" TEXT DEFAULT NULL, "queue_name" TEXT DEFAULT NULL, "application_name" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL, "queue_partition_key" TEXT DEFAULT NULL);
CREATE TABLE workflow_status (
    workflow_uuid TEXT PRIMARY KEY,
    status TEXT,
    name TEXT,
    authenticated_user TEXT,
    assumed_role TEXT,
    authenticated_roles TEXT,
    request TEXT,
    output TEXT,
    error TEXT,
    executor_id TEXT,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    application_version TEXT,
    application_id TEXT,
    class_name TEXT DEFAULT NULL,
    config_name TEXT DEFAULT NULL,
    recovery_attempts INTEGER DEFAULT 0,
    queue_name TEXT,
    workflow_timeout_ms INTEGER,
    workflow_deadline_epoch_ms INTEGER,
    inputs TEXT,
    started_at_epoch_ms INTEGER,
    deduplication_id TEXT,
    priority INTEGER NOT NULL DEFAULT 0
, queue_partition_key TEXT, forked_from TEXT, "owner_xid" TEXT DEFAULT NULL, "parent_workflow_id" TEXT DEFAULT NULL, "serialization" TEXT DEFAULT NULL, "delay_until_epoch_ms" BIGINT DEFAULT NULL, "was_forked_from" BOOLEAN NOT NULL DEFAULT FALSE, "rate_limited" BOOLEAN NOT NULL DEFAULT FALSE, "completed_at" BIGINT, "attributes" TEXT, "schedule_name" TEXT, "debounce_deadline_epoch_ms" BIGINT DEFAULT NULL, "is_debounced" BOOLEAN NOT NULL DEFAULT FALSE, "application_name" TEXT DEFAULT NULL, "creator_xid" TEXT DEFAULT NULL, "suspend_key" TEXT DEFAULT NULL, "archive_pending" BOOLEAN DEFAULT NULL, "result_waiter_ids" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL);
INSERT INTO "workflow_status" VALUES('d87592c8490671674848e709','SUCCESS','task',NULL,NULL,NULL,NULL,NULL,NULL,'local',1798194593000,1798194595000,'1',NULL,NULL,NULL,1,'scans',NULL,NULL,NULL,1798194594000,NULL,0,'1002/run/1006',NULL,NULL,NULL,'portable_json',NULL,0,0,1798194595000,'{"installation": 1001, "repository": "failed/shop"}',NULL,NULL,0,'whyred','4fdb982e-a76f-4989-bd60-1f59b2c23bc5',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('97ee9220e05c34f65168261a','SUCCESS','task',NULL,NULL,NULL,NULL,NULL,NULL,'local',1798194595000,1798194595000,'1',NULL,NULL,NULL,1,'scans',NULL,NULL,NULL,1798194595000,NULL,0,'2002/run/2006',NULL,NULL,NULL,'portable_json',NULL,0,0,1798194595000,'{"installation": 2001, "repository": "delayed/shop"}',NULL,NULL,0,'whyred','8aa7783e-77b7-4bff-b871-e3d0de3e7f74',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('0cd426cc48b87e0a77147b42','SUCCESS','task',NULL,NULL,NULL,NULL,NULL,NULL,'local',1798194595000,1798194595000,'1',NULL,NULL,NULL,1,'scans',NULL,NULL,NULL,1798194595000,NULL,0,'3002/run/3006',NULL,NULL,NULL,'portable_json',NULL,0,0,1798194595000,'{"installation": 3001, "repository": "publishing/shop"}',NULL,NULL,0,'whyred','92a9399e-ec42-44fb-92b3-9c4fdb425fde',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('54620e61bddf38e31fd9c4a9','DELAYED','task',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798194595000,1798194595000,'1',NULL,NULL,NULL,0,'scans',NULL,NULL,NULL,NULL,NULL,0,'2002/run/2006',NULL,NULL,NULL,'portable_json',1798194606961,0,0,NULL,'{"installation": 2001, "repository": "delayed/shop"}',NULL,NULL,0,'whyred','e05bf926-a947-438c-ae6f-720797342371',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('5e64869431a1921ea53aff02','PENDING','task',NULL,NULL,NULL,NULL,NULL,NULL,'local',1798194595000,1798194595000,'1',NULL,NULL,NULL,1,'tasks',NULL,NULL,NULL,1798194595000,NULL,0,'3002/pull/1',NULL,'50651553-ec49-4729-8e49-cf8d225d9256',NULL,'portable_json',NULL,0,0,NULL,'{"installation": 3001, "repository": "publishing/shop"}',NULL,NULL,0,'whyred','2c6b6ea3-2810-46d1-a9cb-98a9aa131c11',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('fe7e72377651c448abd71c58','ENQUEUED','task',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798194595000,1798194595000,'1',NULL,NULL,NULL,0,'tasks',NULL,NULL,NULL,NULL,NULL,0,'3002/commit/3005300530053005300530053005300530053005',NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'{"installation": 3001, "repository": "publishing/shop"}',NULL,NULL,0,'whyred','019a14de-ff8a-4c66-8f4a-acd8f498a5e7',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('9148de817e310808cc6f7bec','PENDING','task',NULL,NULL,NULL,NULL,NULL,NULL,'local',1798194596000,1798194596000,'1',NULL,NULL,NULL,1,'scans',NULL,NULL,NULL,1798194596000,NULL,0,'4002/run/4006',NULL,'2e094f66-8562-4944-9cfd-8feddb981d7c',NULL,'portable_json',NULL,0,0,NULL,'{"installation": 4001, "repository": "analysing/shop"}',NULL,NULL,0,'whyred','1de79bda-4842-4dea-a29e-350f2c639ac4',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('4b7fc77d0e3af1318a6b7a6f','ENQUEUED','task',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798194596000,1798194596000,'1',NULL,NULL,NULL,0,'scans',NULL,NULL,NULL,NULL,NULL,0,'5002/run/5006',NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'{"installation": 5001, "repository": "waiting/shop"}',NULL,NULL,0,'whyred','5acb4852-3776-458b-95a4-a9e812adabc7',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('f4fd7015436cb660320f0072','ENQUEUED','task',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798194596000,1798194596000,'1',NULL,NULL,NULL,0,'tasks',NULL,NULL,NULL,NULL,NULL,0,'3002/pull/1',NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'{"installation": 3001, "repository": "publishing/shop"}',NULL,NULL,0,'whyred','e13fcd18-6071-4c49-a469-956e1de658e3',NULL,NULL,NULL,NULL,NULL);
CREATE INDEX ix_repositories_installation_id ON repositories (installation_id);
CREATE INDEX ix_runs_stored_at ON runs (stored_at);
CREATE INDEX ix_runs_repository_id_sha ON runs (repository_id, sha);
CREATE INDEX ix_runs_repository_id_branch_workflow_id_created_at ON runs (repository_id, branch, workflow_id, created_at);
CREATE INDEX ix_fingerprints_repository_id_fingerprint ON fingerprints (repository_id, fingerprint);
CREATE INDEX ix_links_repository_id_pull ON links (repository_id, pull);
CREATE INDEX ix_pulls_repository_id_branch ON pulls (repository_id, branch);
CREATE INDEX workflow_status_created_at_index ON workflow_status (created_at);
CREATE INDEX idx_workflow_topic ON notifications (destination_uuid, topic);
CREATE INDEX "idx_workflow_status_delayed" ON "workflow_status" ("delay_until_epoch_ms") WHERE status = 'DELAYED';
CREATE INDEX "idx_workflow_status_forked_from" ON "workflow_status" ("forked_from") WHERE "forked_from" IS NOT NULL;
CREATE INDEX "idx_workflow_status_parent_workflow_id" ON "workflow_status" ("parent_workflow_id") WHERE "parent_workflow_id" IS NOT NULL;
CREATE UNIQUE INDEX "uq_workflow_status_dedup_id" ON "workflow_status" ("queue_name", "deduplication_id") WHERE "deduplication_id" IS NOT NULL;
CREATE INDEX "idx_workflow_status_pending" ON "workflow_status" ("created_at") WHERE "status" = 'PENDING';
CREATE INDEX "idx_workflow_status_failed" ON "workflow_status" ("status", "created_at") WHERE "status" IN ('ERROR', 'CANCELLED', 'MAX_RECOVERY_ATTEMPTS_EXCEEDED');
CREATE INDEX "idx_workflow_status_rate_limited" ON "workflow_status" ("queue_name", "started_at_epoch_ms") WHERE "rate_limited" = TRUE;
CREATE INDEX "idx_workflow_status_completed_at" ON "workflow_status" ("completed_at") WHERE "completed_at" IS NOT NULL;
CREATE INDEX "idx_workflow_status_started_at" ON "workflow_status" ("started_at_epoch_ms") WHERE "started_at_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_workflow_status_schedule_name" ON "workflow_status" ("schedule_name") WHERE "schedule_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_owner_version"
    ON application_versions ("application_name", "version_name")
    WHERE "application_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_unclaimed_version"
    ON application_versions ("version_name")
    WHERE "application_name" IS NULL;
CREATE INDEX idx_workflow_input_retention
    ON workflow_input (retention_timestamp);
CREATE INDEX idx_workflow_output_retention
    ON workflow_output (retention_timestamp);
CREATE INDEX idx_operation_outputs_retention
    ON operation_outputs (retention_timestamp);
CREATE INDEX "idx_workflow_status_in_flight_v2" ON "workflow_status" ("queue_name", "status", "priority", "created_at", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING');
CREATE INDEX "idx_workflow_status_partition_dequeue_v3" ON "workflow_status" ("queue_name", "status", "queue_partition_key", "priority", "created_at", "workflow_uuid", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING') AND "queue_partition_key" IS NOT NULL;
CREATE INDEX "idx_operation_outputs_completed_at_function_name_v2" ON "operation_outputs" ("completed_at_epoch_ms", "function_name", "application_name");
CREATE INDEX "idx_application_versions_timestamp" ON "application_versions" ("version_timestamp" DESC);
CREATE INDEX "idx_application_versions_owner_timestamp" ON "application_versions" ("application_name", "version_timestamp" DESC);
CREATE INDEX "idx_workflow_status_suspended" ON "workflow_status" ("delay_until_epoch_ms") WHERE "status" = 'SUSPENDED';
CREATE INDEX "idx_workflow_status_deadline_v2" ON "workflow_status" ("workflow_deadline_epoch_ms") WHERE "status" IN ('ENQUEUED', 'PENDING', 'DELAYED', 'SUSPENDED') AND "workflow_deadline_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_external_objects_store_created_at" ON "external_objects" ("store_id", "created_at");
CREATE INDEX "idx_workflow_status_archive_pending" ON "workflow_status" ("application_name", "completed_at", "workflow_uuid") WHERE "archive_pending" IS TRUE;
CREATE INDEX "idx_workflow_status_object" ON "workflow_status" ("object_name", "created_at", "application_name") WHERE "object_name" IS NOT NULL;
CREATE INDEX "idx_workflow_status_object_id" ON "workflow_status" ("object_id", "created_at", "application_name") WHERE "object_id" IS NOT NULL;
COMMIT;
