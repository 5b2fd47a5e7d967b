-- Workload B for MySQL, with the changes of b-changes.sql, in a file of the log that has nothing else.
CREATE PROCEDURE change_orders()
BEGIN
    DECLARE tx bigint DEFAULT 0;
    DECLARE size bigint DEFAULT @rows;
    WHILE tx < size DIV 200 DO
        START TRANSACTION;
        UPDATE helpers.numbers STRAIGHT_JOIN orders ON id = (tx * 50 + n) * 7919 % size + 1
           SET status = 'amended', amount = amount + 1.25, updated_at = updated_at + INTERVAL 36 HOUR
         WHERE n < 40;
        DELETE orders FROM helpers.numbers STRAIGHT_JOIN orders ON id = (tx * 50 + n) * 7919 % size + 1 WHERE n BETWEEN 40 AND 49;
        CALL add_orders(size + 1 + tx * 50, 50);
        COMMIT;
        SET tx = tx + 1;
    END WHILE;
END;

FLUSH BINARY LOGS;
CALL change_orders();
