-- A role for Grafana that can read driftmon's three views and nothing else. Safe to run again.
-- Run it with psql 15 or later, in the store's database, with the password in READER_PASSWORD.
\set ON_ERROR_STOP on
\getenv password READER_PASSWORD

SELECT 'CREATE ROLE driftmon_reader' WHERE to_regrole('driftmon_reader') IS NULL \gexec
ALTER ROLE driftmon_reader LOGIN PASSWORD :'password';
ALTER ROLE driftmon_reader SET default_transaction_read_only = on;
ALTER ROLE driftmon_reader SET statement_timeout = '30s';
GRANT SELECT ON driftmon_results, driftmon_bins, driftmon_volumes TO driftmon_reader;
