-- A dump of state.sqlite as format 1 wrote it. Never change this folder: add one for a new format.
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE dismissals (agent TEXT, id TEXT, revision REAL, at REAL, PRIMARY KEY (agent, id));
INSERT INTO "dismissals" VALUES('lmstudio','abc',1798000000.5,1798000060.0);
CREATE TABLE pins (directory TEXT PRIMARY KEY, agent TEXT, id TEXT);
INSERT INTO "pins" VALUES('/home/dev/code/shop','claude','5f0c2b1e-7a44-4d0a-9c3e-1b2f6d8e9a01');
CREATE TABLE worktrees (path TEXT PRIMARY KEY, repository TEXT, removed INTEGER);
INSERT INTO "worktrees" VALUES('/home/dev/code/shop-try','/home/dev/code/shop/.git',0);
COMMIT;
