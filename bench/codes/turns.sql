-- extends: codes/issued
-- Five members for each code, and a million turns behind them.
CREATE TABLE bench.visits AS
SELECT n, seat, v.token
FROM bench.codes, generate_series(1, 5) AS seat,
     wicket_private.admit_visitor(code_id, wicket_private.code_hash(code), 'Visitor ' || seat) AS v;

INSERT INTO wicket_private.charges
SELECT code_id, 'turns', at, 1, number - 1, ARRAY[at], '{1}', '-infinity', 0
FROM bench.codes, generate_series(1, 500) AS number, LATERAL (SELECT now() - (500 - number) * interval '1 ms') AS t (at);
