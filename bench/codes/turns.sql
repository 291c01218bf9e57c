-- extends: codes/issued
-- Five members for each code, and a million turns behind them.
CREATE TABLE bench.visits AS
SELECT n, seat, v.token
FROM bench.codes, generate_series(1, 5) AS seat,
     wicket_private.admit_visitor(code_id, wicket_private.code_hash(code), 'Visitor ' || seat) AS v;

UPDATE wicket_private.code_usage SET turns = 500;
SET session_replication_role = replica;
INSERT INTO wicket_private.code_turns SELECT code_id, number, now(), now() FROM bench.codes, generate_series(1, 500) AS number;
