BEGIN TRANSACTION;
CREATE TABLE application_versions (
    version_id TEXT NOT NULL PRIMARY KEY,
    version_name TEXT NOT NULL UNIQUE,
    version_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL);
INSERT INTO "application_versions" VALUES('176acf34-2f8f-4c43-b04b-52b3e9cc6f2d','1',1799068279000,1799068279000,'whyred');
CREATE TABLE chores (
	name TEXT NOT NULL, 
	started_at DOUBLE NOT NULL, 
	done_up_to DOUBLE, 
	CONSTRAINT pk_chores PRIMARY KEY (name)
);
INSERT INTO "chores" VALUES('prune',1.79906827967152690888e+09,NULL);
INSERT INTO "chores" VALUES('probe',1.79906828130023074144e+09,NULL);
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
INSERT INTO "commands" VALUES(7002,1,5000000065,1,1,1.79906828132066369052e+09);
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
INSERT INTO "failed_tasks" VALUES('d87592c8490671674848e709','{"kind": "analyse", "args": {"repository_id": 1002, "run": 1006, "attempt": 1}, "key": "1001", "heavy": true, "delay": 0, "once": null, "installation": 1001, "repository": "failed/shop", "run": 1006, "delivery": "delivery-failed", "received_at": 1799068279.6783943, "format": 1}',1001,'failed/shop','Unavailable: GET /repos/{owner}/{repo}/actions/runs/{run_id}/attempts/{attempt}/jobs: 502 Server Error',1.79906828072714686391e+09,0);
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
CREATE TABLE holds (
	repository_id BIGINT NOT NULL, 
	subject TEXT NOT NULL, 
	holder TEXT NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	CONSTRAINT pk_holds PRIMARY KEY (repository_id, subject), 
	CONSTRAINT fk_holds_repository_id FOREIGN KEY(repository_id) REFERENCES repositories (id) ON DELETE CASCADE
);
INSERT INTO "holds" VALUES(3002,'pull/1','5e027e7204314c4f9fdb4d672c50a9b6',1.79906831105071711536e+09);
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
	unread TEXT, read_at DOUBLE DEFAULT '0' NOT NULL, 
	CONSTRAINT pk_jobs PRIMARY KEY (repository_id, run_id, attempt, id), 
	CONSTRAINT fk_jobs_repository_id_run_id_attempt FOREIGN KEY(repository_id, run_id, attempt) REFERENCES runs (repository_id, id, attempt) ON DELETE CASCADE
);
INSERT INTO "jobs" VALUES(3002,3006,1,3007,'test','failed','failure','https://github.com/publishing/shop/actions/runs/3006/job/3007',1799068276.0,'{"verdict": "failed", "flaky_tests": [], "findings": [{"headline": "KeyError: ''publishing''", "message": "KeyError: ''publishing''", "origin": "log", "log_line": 12, "kind": "exception", "tool": "python", "confidence": "high", "fatal": true, "step": "Run tests", "test": null, "location": {"path": "shop/tax.py", "line": 41}, "hint": null, "hint_links": [], "fingerprint": "6684db8bf4ca84da", "excerpt": [{"log_line": 10, "text": "  File \"shop/tax.py\", line 41, in rate_for"}, {"log_line": 11, "text": "    return look_up(order)"}, {"log_line": 12, "text": "KeyError: ''publishing''"}], "count": 1, "tests": [], "places": [{"path": "shop/tax.py", "line": 41}], "reproduce": "python -m shop", "rule": null, "step_number": 3, "step_line": 8, "exit_code_only": false, "assertion": false, "frames": [{"path": "shop/tax.py", "line": 41, "function": "rate_for"}], "libraries": [], "change": null, "versions": [], "upgrades": [], "patch": null, "fix": null}], "omitted": 0, "gate": false, "notes": [], "tests": null, "steps": [{"name": "Run tests", "command": "python -m shop", "exit_code": 1, "tail": [{"log_line": 9, "text": "Traceback (most recent call last):"}, {"log_line": 10, "text": "  File \"shop/tax.py\", line 41, in rate_for"}, {"log_line": 11, "text": "    return look_up(order)"}, {"log_line": 12, "text": "KeyError: ''publishing''"}, {"log_line": 13, "text": "Process completed with exit code 1."}], "suspects": [], "failed_tests": [], "around": []}]}',NULL,1.79906828101177191734e+09);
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
CREATE TABLE model_calls (
	repository_id BIGINT NOT NULL, 
	id TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	pull BIGINT NOT NULL, 
	at DOUBLE NOT NULL, 
	outcome JSON, 
	CONSTRAINT pk_model_calls PRIMARY KEY (repository_id, id), 
	CONSTRAINT fk_model_calls_repository_id FOREIGN KEY(repository_id) REFERENCES repositories (id) ON DELETE CASCADE
);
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
INSERT INTO "queues" VALUES('F3AC3F5292834EF220810138283DA6F8','tasks',NULL,1,NULL,NULL,1,1,0.5,1799068279000,1799068279359,'whyred',1,NULL,NULL,NULL);
INSERT INTO "queues" VALUES('B24F1B41819C4264389BF478F6F54FED','scans',NULL,2,NULL,NULL,1,1,0.5,1799068279000,1799068279375,'whyred',NULL,1,NULL,NULL);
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
INSERT INTO "repositories" VALUES(7002,7001);
INSERT INTO "repositories" VALUES(8002,8001);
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
	stored_at DOUBLE NOT NULL, shared BOOLEAN DEFAULT 0 NOT NULL, 
	CONSTRAINT pk_runs PRIMARY KEY (repository_id, id, attempt), 
	CONSTRAINT fk_runs_repository_id FOREIGN KEY(repository_id) REFERENCES repositories (id) ON DELETE CASCADE
);
INSERT INTO "runs" VALUES(3002,3006,1,3003,'CI','.github/workflows/ci.yml','pull_request','3005300530053005300530053005300530053005','change-1',3002,0,'https://github.com/publishing/shop/actions/runs/3006',1799068276.0,1799068276.0,'failed',NULL,2,0,1.79906828102796244621e+09,0);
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
INSERT INTO "turns" VALUES(3002,'commit/3005300530053005300530053005300530053005',1,1,1.79906828105180931088e+09);
INSERT INTO "turns" VALUES(3002,'pull/1',1,0,1799068281.05264);
INSERT INTO "turns" VALUES(8002,'pull/1',1,1,1.7990682814131348133e+09);
CREATE TABLE whyred_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT whyred_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "whyred_version" VALUES('0005');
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
INSERT INTO "workflow_input" VALUES('d87592c8490671674848e709','{"namedArgs":{},"positionalArgs":[{"task":{"kind":"analyse","args":{"repository_id":1002,"run":1006,"attempt":1},"key":"1001","heavy":true,"delay":0,"once":null,"installation":1001,"repository":"failed/shop","run":1006,"delivery":"delivery-failed","received_at":1799068279.6783943,"format":1},"failures":0}]}',1799068279000);
INSERT INTO "workflow_input" VALUES('97ee9220e05c34f65168261a','{"namedArgs":{},"positionalArgs":[{"task":{"kind":"analyse","args":{"repository_id":2002,"run":2006,"attempt":1},"key":"2001","heavy":true,"delay":0,"once":null,"installation":2001,"repository":"delayed/shop","run":2006,"delivery":"delivery-delayed","received_at":1799068280.7466354,"format":1},"failures":0}]}',1799068280000);
INSERT INTO "workflow_input" VALUES('1bbf594c559092e059087364','{"namedArgs":{},"positionalArgs":[{"task":{"kind":"analyse","args":{"repository_id":2002,"run":2006,"attempt":1},"key":"2001","heavy":true,"delay":11.37386410888502,"once":null,"installation":2001,"repository":"delayed/shop","run":2006,"delivery":"delivery-delayed","received_at":1799068280.7466354,"format":1},"failures":0}]}',1799068280000);
INSERT INTO "workflow_input" VALUES('0cd426cc48b87e0a77147b42','{"namedArgs":{},"positionalArgs":[{"task":{"kind":"analyse","args":{"repository_id":3002,"run":3006,"attempt":1},"key":"3001","heavy":true,"delay":0,"once":null,"installation":3001,"repository":"publishing/shop","run":3006,"delivery":"delivery-publishing","received_at":1799068280.7875614,"format":1},"failures":0}]}',1799068280000);
INSERT INTO "workflow_input" VALUES('9148de817e310808cc6f7bec','{"namedArgs":{},"positionalArgs":[{"task":{"kind":"analyse","args":{"repository_id":4002,"run":4006,"attempt":1},"key":"4001","heavy":true,"delay":0,"once":null,"installation":4001,"repository":"analysing/shop","run":4006,"delivery":"delivery-analysing","received_at":1799068281.1792154,"format":1},"failures":0}]}',1799068281000);
INSERT INTO "workflow_input" VALUES('4b7fc77d0e3af1318a6b7a6f','{"namedArgs":{},"positionalArgs":[{"task":{"kind":"analyse","args":{"repository_id":5002,"run":5006,"attempt":1},"key":"5001","heavy":true,"delay":0,"once":null,"installation":5001,"repository":"waiting/shop","run":5006,"delivery":"delivery-waiting","received_at":1799068281.223876,"format":1},"failures":0}]}',1799068281000);
INSERT INTO "workflow_input" VALUES('c9cbdbb79fa693bc12830c1d','{"namedArgs":{},"positionalArgs":[{"task":{"kind":"analyse","args":{"repository_id":6002,"run":6006,"attempt":1,"early":true,"job":6007},"key":"6001","heavy":true,"delay":0,"once":null,"installation":6001,"repository":"job/shop","run":6006,"delivery":"delivery-job","received_at":1799068281.2324417,"format":1},"failures":0}]}',1799068281000);
INSERT INTO "workflow_input" VALUES('ca56045fc0959ee114813a2e','{"namedArgs":{},"positionalArgs":[{"task":{"kind":"command","args":{"repository_id":7002,"pull":1,"comment":5000000065,"login":"alice","by_author":true,"given_at":1799068276.0,"name":"analyse"},"key":"7001/pull/1","heavy":false,"delay":0,"once":null,"installation":7001,"repository":"again/shop","run":null,"delivery":"delivery-again","received_at":1799068281.2393022,"format":1},"failures":0}]}',1799068281000);
INSERT INTO "workflow_input" VALUES('71d2d59c8f5032c0a624335d','{"namedArgs":{},"positionalArgs":[{"task":{"kind":"comment","args":{"repository_id":8002,"pull":1},"key":"8001/pull/2","heavy":false,"delay":0,"once":null,"installation":8001,"repository":"missed/shop","run":null,"delivery":"delivery-missed","received_at":1799068281.246612,"format":1},"failures":0}]}',1799068281000);
INSERT INTO "workflow_input" VALUES('9cc15b88f4d4d10a589b9b59','{"namedArgs":{},"positionalArgs":[{"task":{"kind":"analyse","args":{"repository_id":7002,"run":7006,"attempt":1,"again":true,"asked_at":1799068281.358236,"pull":1},"key":"7001","heavy":true,"delay":0,"once":null,"installation":7001,"repository":"again/shop","run":7006,"delivery":"delivery-again","received_at":1799068281.2393022,"format":1},"failures":0}]}',1799068281000);
INSERT INTO "workflow_input" VALUES('435408492e3939ca1eada516','{"namedArgs":{},"positionalArgs":[{"task":{"kind":"analyse","args":{"repository_id":8002,"run":8006,"attempt":1,"pull":1},"key":"8001","heavy":true,"delay":0,"once":"8002/Analyse(delay=0, gathered=False, once=True, tries=0, run=8006, attempt=1, passed=False, early=False, job=None, again=False, asked_at=0.0, pull=1, workflow='''')/29984471.0","installation":8001,"repository":"missed/shop","run":8006,"delivery":"delivery-missed","received_at":1799068281.246612,"format":1},"failures":0}]}',1799068281000);
INSERT INTO "workflow_input" VALUES('7f0ff72edfd680e3e95dbeb0','{"namedArgs":{},"positionalArgs":[{"task":{"kind":"command","args":{"repository_id":3002,"pull":1,"comment":5000000085,"login":"alice","by_author":true,"given_at":1799068281.0,"name":"help"},"key":"3001/pull/0","heavy":false,"delay":0,"once":null,"installation":3001,"repository":"publishing/shop","run":null,"delivery":"576d7e80-8991-44e2-b989-5df38e549fba","received_at":1799068281.471683,"format":1},"failures":0}]}',1799068281000);
CREATE TABLE workflow_output (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    output TEXT,
    error TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_output" VALUES('d87592c8490671674848e709','null',NULL,1799068280000);
INSERT INTO "workflow_output" VALUES('97ee9220e05c34f65168261a','null',NULL,1799068280000);
INSERT INTO "workflow_output" VALUES('ca56045fc0959ee114813a2e','null',NULL,1799068281000);
INSERT INTO "workflow_output" VALUES('71d2d59c8f5032c0a624335d','null',NULL,1799068281000);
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
INSERT INTO "workflow_status" VALUES('d87592c8490671674848e709','SUCCESS','task',NULL,NULL,NULL,NULL,NULL,NULL,'local',1799068279000,1799068280000,'1',NULL,NULL,NULL,1,'scans',NULL,NULL,NULL,1799068279000,NULL,0,'1001',NULL,NULL,NULL,'portable_json',NULL,0,0,1799068280000,'{"installation": 1001, "repository": "failed/shop"}',NULL,NULL,0,'whyred','5dadb935-70fc-4716-b2a9-4cb96222a4e7',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('97ee9220e05c34f65168261a','SUCCESS','task',NULL,NULL,NULL,NULL,NULL,NULL,'local',1799068280000,1799068280000,'1',NULL,NULL,NULL,1,'scans',NULL,NULL,NULL,1799068280000,NULL,0,'2001',NULL,NULL,NULL,'portable_json',NULL,0,0,1799068280000,'{"installation": 2001, "repository": "delayed/shop"}',NULL,NULL,0,'whyred','4d07e657-10d6-4a5d-890c-5f931e1bb384',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('1bbf594c559092e059087364','DELAYED','task',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1799068280000,1799068280000,'1',NULL,NULL,NULL,0,'scans',NULL,NULL,NULL,NULL,NULL,0,'2001',NULL,NULL,NULL,'portable_json',1799068292151,0,0,NULL,'{"installation": 2001, "repository": "delayed/shop"}',NULL,NULL,0,'whyred','d21d76e2-4fe7-4222-92be-d4e503680a7f',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('0cd426cc48b87e0a77147b42','PENDING','task',NULL,NULL,NULL,NULL,NULL,NULL,'local',1799068280000,1799068280000,'1',NULL,NULL,NULL,1,'scans',NULL,NULL,NULL,1799068280000,NULL,0,'3001',NULL,'b9d63c09-eb72-48e9-9f84-0f051ac6f5c3',NULL,'portable_json',NULL,0,0,NULL,'{"installation": 3001, "repository": "publishing/shop"}',NULL,NULL,0,'whyred','3287e8d3-5579-4aa5-8b8f-5b71bb845961',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('9148de817e310808cc6f7bec','PENDING','task',NULL,NULL,NULL,NULL,NULL,NULL,'local',1799068281000,1799068281000,'1',NULL,NULL,NULL,1,'scans',NULL,NULL,NULL,1799068281000,NULL,0,'4001',NULL,'8c75fd8d-a679-4fd0-9811-056f0a6f1585',NULL,'portable_json',NULL,0,0,NULL,'{"installation": 4001, "repository": "analysing/shop"}',NULL,NULL,0,'whyred','3c28a974-7b3d-480e-b404-63f22e4921e7',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('4b7fc77d0e3af1318a6b7a6f','ENQUEUED','task',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1799068281000,1799068281000,'1',NULL,NULL,NULL,0,'scans',NULL,NULL,NULL,NULL,NULL,0,'5001',NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'{"installation": 5001, "repository": "waiting/shop"}',NULL,NULL,0,'whyred','1ec839fe-743c-427b-9a2b-bb40fae94f2e',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('c9cbdbb79fa693bc12830c1d','ENQUEUED','task',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1799068281000,1799068281000,'1',NULL,NULL,NULL,0,'scans',NULL,NULL,NULL,NULL,NULL,0,'6001',NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'{"installation": 6001, "repository": "job/shop"}',NULL,NULL,0,'whyred','53919ca4-f004-4c87-a235-4dc1b34f4700',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('ca56045fc0959ee114813a2e','SUCCESS','task',NULL,NULL,NULL,NULL,NULL,NULL,'local',1799068281000,1799068281000,'1',NULL,NULL,NULL,1,'tasks',NULL,NULL,NULL,1799068281000,NULL,0,'7001/pull/1',NULL,NULL,NULL,'portable_json',NULL,0,0,1799068281000,'{"installation": 7001, "repository": "again/shop"}',NULL,NULL,0,'whyred','7628cc5f-ad34-406f-9967-51b8e79e6af9',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('71d2d59c8f5032c0a624335d','SUCCESS','task',NULL,NULL,NULL,NULL,NULL,NULL,'local',1799068281000,1799068281000,'1',NULL,NULL,NULL,1,'tasks',NULL,NULL,NULL,1799068281000,NULL,0,'8001/pull/2',NULL,NULL,NULL,'portable_json',NULL,0,0,1799068281000,'{"installation": 8001, "repository": "missed/shop"}',NULL,NULL,0,'whyred','3fe1697f-de34-40ee-9e8f-5c08fac6c9ec',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('9cc15b88f4d4d10a589b9b59','ENQUEUED','task',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1799068281000,1799068281000,'1',NULL,NULL,NULL,0,'scans',NULL,NULL,NULL,NULL,NULL,0,'7001',NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'{"installation": 7001, "repository": "again/shop"}',NULL,NULL,0,'whyred','540baf7c-dac6-4144-9577-c797f969270a',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('435408492e3939ca1eada516','ENQUEUED','task',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1799068281000,1799068281000,'1',NULL,NULL,NULL,0,'scans',NULL,NULL,NULL,NULL,NULL,0,'8001',NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'{"installation": 8001, "repository": "missed/shop"}',NULL,NULL,0,'whyred','641f05a9-da03-4749-9fb7-058ae27ba832',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('7f0ff72edfd680e3e95dbeb0','ENQUEUED','task',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1799068281000,1799068281000,'1',NULL,NULL,NULL,0,'tasks',NULL,NULL,NULL,NULL,NULL,0,'3001/pull/0',NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'{"installation": 3001, "repository": "publishing/shop"}',NULL,NULL,0,'whyred','0c44335c-30cf-49fb-9ee7-1294c9bc1492',NULL,NULL,NULL,NULL,NULL);
CREATE INDEX ix_repositories_installation_id ON repositories (installation_id);
CREATE INDEX ix_runs_stored_at ON runs (stored_at);
CREATE INDEX ix_runs_repository_id_sha ON runs (repository_id, sha);
CREATE INDEX ix_runs_repository_id_branch_workflow_id_created_at ON runs (repository_id, branch, workflow_id, created_at);
CREATE INDEX ix_fingerprints_repository_id_fingerprint ON fingerprints (repository_id, fingerprint);
CREATE INDEX ix_links_repository_id_pull ON links (repository_id, pull);
CREATE INDEX ix_pulls_repository_id_branch ON pulls (repository_id, branch);
CREATE INDEX ix_model_calls_at ON model_calls (at);
CREATE INDEX ix_links_repository_id_head_sha ON links (repository_id, head_sha);
CREATE INDEX ix_runs_repository_id_fingerprint_version_started_at ON runs (repository_id, fingerprint_version, started_at);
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
