-- The ids of the cards to add, scattered as random ones are, each with the sample that it copies.
PRAGMA synchronous = OFF;
PRAGMA cache_size = -1000000;
CREATE TEMP TABLE copies AS
WITH RECURSIVE numbers (n) AS (SELECT 5 UNION ALL SELECT n + 1 FROM numbers WHERE n < %(count)d)
SELECT printf('t_%%08x', n * 2654435761 %% 4294967296) AS copy, n %% 4 AS sample FROM numbers;
