-- A macro calls only those above it. A parameter's name is used for nothing
-- else in the body, and no two macros name a lambda's parameter alike.
--
-- typeof() is a constant, so DuckDB keeps one branch of a CASE on it. Every
-- branch must still make sense to the binder, hence the casts. A result's type
-- is chosen by cast_to_type() or replace_type(), which never evaluate their
-- model: a parameter of that name may be repeated. Errors come from casts that fail: error() would count as a side
-- effect, and a column that has one cannot be named again in its own SELECT.

-- Types

-- A column that is only NULL has no type to cast to, and its typeof() is no constant.
CREATE MACRO sf_typed(x) AS replace_type(x, NULL, 0);
CREATE MACRO sf_type(x) AS typeof(replace_type(x, NULL, 0));
CREATE MACRO sf_is_exact(x) AS regexp_full_match(sf_type(x), 'DECIMAL.*\)|.*INT|U?INTEGER');
CREATE MACRO sf_is_number(x) AS regexp_full_match(sf_type(x), 'DECIMAL.*\)|.*INT|U?INTEGER|DOUBLE|FLOAT');
CREATE MACRO sf_is_written(x) AS sf_type(x) IN ('VARCHAR', 'JSON');
CREATE MACRO sf_written(x) AS if(typeof(x) = 'JSON', CAST(x AS JSON) ->> '$', CAST(x AS VARCHAR));
CREATE MACRO sf_scale(x) AS coalesce(TRY_CAST(regexp_extract(sf_type(x), ',(\d+)', 1) AS INTEGER), 0);

CREATE MACRO sf_type_name(x) AS CASE
  WHEN x LIKE '%[]' THEN 'ARRAY' WHEN x LIKE 'DECIMAL%' OR x LIKE '%INT' OR x LIKE '%INTEGER' THEN 'NUMBER'
  WHEN x IN ('VARCHAR', 'UUID') THEN 'TEXT' WHEN x = 'DOUBLE' THEN 'FLOAT' WHEN x = 'JSON' THEN 'VARIANT' WHEN x = 'BLOB' THEN 'BINARY'
  WHEN x = 'TIMESTAMP WITH TIME ZONE' THEN 'TIMESTAMP_TZ' WHEN x LIKE 'TIMESTAMP%' THEN 'TIMESTAMP_NTZ' ELSE x END;

-- Where two DECIMAL types do not fit 38 digits together, DuckDB gives up the fraction.
CREATE MACRO sf_mix(x) AS replace_type(x, sf_typed(x), struct_extract(
  {'same': sf_typed(x), 'whole': CAST(0 AS HUGEINT), 'narrow': round(CAST(0 AS DECIMAL(28,27)), sf_scale(x))},
  CASE WHEN sf_type(x) = 'DECIMAL(38,0)' THEN 'whole' WHEN sf_type(x) LIKE 'DECIMAL(38,%)' AND sf_scale(x) <= 12 THEN 'narrow' ELSE 'same' END));

-- The type of a new table's column, which for a bare NULL is text.
CREATE MACRO sf_column(x) AS replace_type(replace_type(replace_type(x, NULL, CAST('' AS VARCHAR)), 0, CAST(0 AS BIGINT)), CAST(0 AS HUGEINT), CAST(0 AS DECIMAL(38,0)));

-- A value as it is compared with another. DuckDB would round text to a number's scale, and keep a variant's quotes.
CREATE MACRO sf_beside(x, model) AS replace_type(replace_type(replace_type(x,
  CAST('0' AS JSON), struct_extract({'same': CAST('0' AS JSON), 'bare': CAST(0 AS VARIANT)}, if(sf_is_number(model) OR sf_type(model) = 'VARCHAR', 'bare', 'same'))),
  CAST(0 AS VARIANT), CAST('' AS VARCHAR)),
  CAST('' AS VARCHAR), struct_extract({'text': CAST('' AS VARCHAR), 'number': CAST(0 AS DECIMAL(38,18))}, if(sf_is_number(model), 'number', 'text')));
CREATE MACRO sf_widened(x, model) AS CASE WHEN false THEN model ELSE x END;

CREATE MACRO sf_variable(named) AS CASE WHEN typeof(getvariable(named)) = '"NULL"'
  THEN error('the session variable $' || named || ' is not set') ELSE getvariable(named) END;

-- Choices

CREATE MACRO sf_null_if(x, y) AS CASE WHEN sf_beside(x, y) = sf_beside(y, x) THEN NULL ELSE x END;
CREATE MACRO sf_greatest(x, y) AS CASE WHEN x >= y THEN x WHEN x < y THEN y END;
CREATE MACRO sf_least(x, y) AS CASE WHEN x <= y THEN x WHEN x > y THEN y END;
CREATE MACRO sf_complete(x) AS CASE WHEN list_count(x) = len(x) THEN x END;

-- Text

CREATE MACRO sf_offset(x, colon) AS invoke(lambda _zone: CASE WHEN _zone = 0 THEN 'Z'
  ELSE printf('%s%02d%s%02d', if(_zone < 0, '-', '+'), abs(_zone) // 3600, colon, abs(_zone) // 60 % 60) END, date_part('timezone', x));

CREATE MACRO sf_text(x) AS CASE typeof(x)
  WHEN 'JSON' THEN json_extract_string(CAST(x AS JSON), '$')
  WHEN 'DOUBLE' THEN regexp_replace(CAST(x AS VARCHAR), '\.0$', '')
  WHEN 'TIMESTAMP' THEN strftime(CAST(x AS TIMESTAMP), '%Y-%m-%d %H:%M:%S.%g')
  WHEN 'TIMESTAMP WITH TIME ZONE' THEN regexp_replace(regexp_replace(replace(strftime(CAST(x AS TIMESTAMPTZ), '%Y-%m-%d %H:%M:%S.%g %z'), ' +00', ' Z'),
    '([+-]\d\d)$', '\1:00'), '([+-]\d\d):', '\1')
  WHEN 'TIME' THEN left(CAST(x AS VARCHAR), 8)
  WHEN 'BLOB' THEN hex(CAST(x AS BLOB))
  ELSE CAST(x AS VARCHAR) END;

CREATE MACRO sf_fitting(x, n) AS CASE WHEN length(x) <= n THEN x END;
CREATE MACRO sf_sized(x, n) AS CASE WHEN length(x) > n THEN CAST(CAST('too long for VARCHAR(' || n || '): ' || x AS INTEGER) AS VARCHAR) ELSE x END;
CREATE MACRO sf_upper(x) AS upper(replace(x, 'ß', 'ss'));
CREATE MACRO sf_bytes(x) AS CASE WHEN typeof(x) = 'BLOB' THEN CAST(x AS BLOB) ELSE encode(sf_text(x)) END;
CREATE MACRO sf_text_from(x, n) AS CASE WHEN n = 0 THEN x WHEN n < -length(x) THEN '' ELSE substr(x, n) END;
CREATE MACRO sf_insert(x, n, gone, added) AS left(x, n - 1) || added || substr(x, n + gone);
CREATE MACRO sf_position(part, x, n) AS CASE WHEN strpos(substr(x, n), part) = 0 THEN 0 ELSE strpos(substr(x, n), part) + n - 1 END;
CREATE MACRO sf_split(x, sep) AS CASE WHEN sep = '' AND x IS NOT NULL THEN [x] WHEN sep <> '' THEN string_split(x, sep) END;
CREATE MACRO sf_split_part(x, sep, n) AS CASE WHEN x || sep || n IS NOT NULL THEN coalesce(sf_split(x, sep)[if(n = 0, 1, n)], '') END;
CREATE MACRO sf_tokens(x, seps) AS CASE WHEN seps = '' THEN list_filter([x], lambda _token: _token <> '')
  ELSE regexp_extract_all(x, '[^' || regexp_escape(seps) || ']+') END;
CREATE MACRO sf_join(parts, sep) AS CASE WHEN len(parts) = 0 THEN left(sep, 0)
  ELSE list_reduce(parts, lambda _joined, _part: _joined || sep || _part) || left(sep, 0) END;
CREATE MACRO sf_list_text(x, sep) AS coalesce(sf_join(list_transform(list_filter(x, lambda _kept: _kept IS NOT NULL), lambda _listed: sf_text(_listed)), sep), '');
CREATE MACRO sf_initcap(x, seps) AS sf_join(list_transform(string_split(x, ''),
  lambda _letter, _at: if(_at = 1 OR contains(seps, x[_at - 1]), upper(_letter), lower(_letter))), '');

-- DuckDB counts bytes, so each different character is given one.
CREATE MACRO sf_edits(x, y) AS CASE WHEN strlen(x || y) = length(x || y) THEN levenshtein(x, y)
  ELSE invoke(lambda _alphabet: CASE WHEN len(_alphabet) > 127 THEN CAST('EDITDISTANCE takes 127 different characters, not ' || len(_alphabet) AS BIGINT)
    ELSE levenshtein(sf_join(list_transform(string_split(x, ''), lambda _first: if(x = '', '', chr(list_position(_alphabet, _first)))), ''),
      sf_join(list_transform(string_split(y, ''), lambda _second: if(y = '', '', chr(list_position(_alphabet, _second)))), '')) END,
  list_distinct(string_split(x || y, ''))) END;

-- The text before the nth match, which is NULL if there are fewer.
CREATE MACRO sf_before_match(x, pattern, n) AS invoke(lambda _gaps, _hits: CASE WHEN len(_hits) >= n
  THEN sf_join(list_transform(range(1, n + 1), lambda _nth: _gaps[_nth] || if(_nth < n, _hits[_nth], '')), '') END,
  regexp_split_to_array(x, pattern), regexp_extract_all(x, pattern));
CREATE MACRO sf_regexp_instr(x, pattern, origin, n, past) AS CASE WHEN x || pattern || origin || n IS NOT NULL THEN coalesce(
  origin + length(sf_before_match(substr(x, origin), pattern, n)) + past * length(regexp_extract_all(substr(x, origin), pattern)[n]), 0) END;
CREATE MACRO sf_regexp_replace(x, pattern, other, origin, n) AS CASE
  WHEN n = 0 THEN left(x, origin - 1) || regexp_replace(substr(x, origin), pattern, other, 'g')
  ELSE invoke(lambda _hit: if(_hit = 0, x, left(x, _hit - 1) || regexp_replace(substr(x, _hit), pattern, other)), sf_regexp_instr(x, pattern, origin, n, 0)) END;

-- Numbers

-- Spoils the text that only DuckDB reads as a number, such as 1_000 or 0b11.
CREATE MACRO sf_numeral(x) AS CASE WHEN typeof(x) = 'VARCHAR' AND regexp_matches(CAST(x AS VARCHAR), '[_bBxX]')
  THEN cast_to_type(CAST(x AS VARCHAR) || ' (not a number)', sf_typed(x)) ELSE x END;
CREATE MACRO sf_domain(x, low, high, named) AS CASE WHEN (x < low OR x > high) AND NOT isnan(x) THEN CAST(named || ' is not defined for ' || x AS DOUBLE) ELSE x END;
CREATE MACRO sf_power(x, y) AS pow(CASE WHEN y = trunc(y) THEN x ELSE sf_domain(x, 0, 'inf', 'POWER with a fraction') END, y);
CREATE MACRO sf_integer(x) AS CAST(replace_type(replace_type(sf_numeral(x), CAST(0 AS DOUBLE), CAST(0 AS DECIMAL(38,0))), CAST('0' AS JSON), CAST(0 AS DECIMAL(38,0))) AS BIGINT);
CREATE MACRO sf_try_boolean(x) AS CASE WHEN sf_is_number(x) THEN CAST(x AS DOUBLE) <> 0
  WHEN lower(trim(sf_text(x))) IN ('true', 't', 'yes', 'y', 'on', '1') THEN true WHEN lower(trim(sf_text(x))) IN ('false', 'f', 'no', 'n', 'off', '0') THEN false END;
CREATE MACRO sf_boolean(x) AS CASE WHEN typeof(x) = 'BOOLEAN' THEN CAST(x AS BOOLEAN) ELSE coalesce(sf_try_boolean(x), CAST(sf_text(x) AS BOOLEAN)) END;

-- Text becomes a number, and every other type stays.
CREATE MACRO sf_number(x) AS replace_type(x, CAST('' AS VARCHAR), CAST(0 AS DECIMAL(38,18)));
CREATE MACRO sf_text_or_number(written, parsed, x) AS replace_type(written, CAST('' AS VARCHAR), struct_extract(
  {'text': sf_typed(written), 'number': sf_typed(parsed)}, if(sf_is_number(x), 'number', 'text')));

-- A number beside a date counts days, and text is a number.
CREATE MACRO sf_operand(x, other) AS replace_type(x, sf_typed(x), struct_extract({'same': sf_typed(x), 'days': 0, 'real': CAST(0 AS DOUBLE)},
  CASE WHEN sf_type(other) = 'DATE' AND sf_is_number(x) THEN 'days' WHEN sf_is_written(x) THEN 'real' ELSE 'same' END));
CREATE MACRO sf_add(x, y) AS sf_operand(x, y) + sf_operand(y, x);
CREATE MACRO sf_subtract(x, y) AS sf_operand(x, y) - sf_operand(y, x);

-- A quotient has six more decimals than its dividend, but no more than twelve unless the dividend has.
CREATE MACRO sf_quotient_scale(x) AS greatest(sf_scale(x), least(sf_scale(x) + 6, 12));
CREATE MACRO sf_unscaled(x, zeros) AS CAST(replace(CAST(x AS VARCHAR), '.', '') || repeat('0', zeros) AS HUGEINT);
CREATE MACRO sf_rounded_ratio(x, y) AS (x + sign(x) * (abs(y) // 2)) // y;
-- The quotient in units of its last decimal. Floating point serves unless it is too near a half to tell.
CREATE MACRO sf_quotient_units(x, y) AS invoke(lambda _units: CASE WHEN abs(abs(_units - round(_units)) - 0.5) > abs(_units) * 1e-15
  THEN CAST(CAST(round(_units) AS BIGINT) AS DECIMAL(38,0))
  ELSE CAST(coalesce(try(sf_rounded_ratio(sf_unscaled(x, sf_quotient_scale(x) - sf_scale(x) + sf_scale(y)), sf_unscaled(y, 0))), CAST(_units AS HUGEINT)) AS DECIMAL(38,0)) END,
  CAST(x AS DOUBLE) / CAST(y AS DOUBLE) * pow(10, sf_quotient_scale(x)));
CREATE MACRO sf_quotient_type(x, y) AS struct_extract({'exact': round(CAST(0 AS DECIMAL(38,37)), sf_quotient_scale(x)), 'real': CAST(0 AS DOUBLE)},
  if(sf_is_exact(x) AND sf_is_exact(y), 'exact', 'real'));
CREATE MACRO sf_divide(x, y) AS CASE
  WHEN CAST(y AS DOUBLE) = 0 THEN sign(CAST(x AS DOUBLE)) // 0
  WHEN sf_is_exact(x) AND sf_is_exact(y) THEN sf_quotient_units(x, y) * cast_to_type('1e-' || sf_quotient_scale(x), sf_quotient_type(x, y))
  ELSE cast_to_type(CAST(x AS DOUBLE) / CAST(y AS DOUBLE), sf_quotient_type(x, y)) END;
CREATE MACRO sf_div0(x, y) AS CASE WHEN y = 0 AND x IS NOT NULL THEN 0 ELSE sf_divide(x, y) END;

-- Three more decimals, for a value between two others.
CREATE MACRO sf_finer(x) AS cast_to_type(x, struct_extract({'exact': round(CAST(0 AS DECIMAL(38,37)), sf_scale(x) + 3), 'real': CAST(0 AS DOUBLE)},
  if(sf_is_exact(x), 'exact', 'real')));
CREATE MACRO sf_unit(x, n) AS cast_to_type('1e' || -(n), trunc(x + 10000000000, n));
CREATE MACRO sf_ceil(x, n) AS trunc(x, n) + if(x > trunc(x, n), sf_unit(x, n), 0);
CREATE MACRO sf_floor(x, n) AS trunc(x, n) - if(x < trunc(x, n), sf_unit(x, n), 0);
CREATE MACRO sf_round_even(x, n) AS CASE WHEN abs(x - trunc(x, n)) * 2 = sf_unit(x, n) AND trunc(x, n) % (2 * sf_unit(x, n)) = 0 THEN trunc(x, n) ELSE round(x, n) END;
CREATE MACRO sf_width_bucket(x, low, high, n) AS CASE WHEN x < low THEN 0 WHEN x >= high THEN n + 1 ELSE CAST(floor((x - low) * n / (high - low)) AS BIGINT) + 1 END;
CREATE MACRO sf_uniform(low, high, seed) AS low + (high - low) * (hash(seed) / 18446744073709551616);
CREATE MACRO sf_uniform_whole(low, high, seed) AS CAST(low + CAST(hash(seed) AS HUGEINT) % (high - low + 1) AS BIGINT);

CREATE MACRO sf_shortest(x) AS regexp_replace(CAST(x AS VARCHAR), '\.0*$|(\.\d*[1-9])0+$', '\1');
CREATE MACRO sf_whole_digits(x, fewest, most, commas) AS invoke(lambda _digits: if(commas, reverse(rtrim(regexp_replace(reverse(_digits), '(...)', '\1,', 'g'), ',')), _digits),
  invoke(lambda _whole: if(length(_whole) > most, repeat('#', most), repeat('0', fewest - length(_whole)) || _whole), ltrim(split_part(CAST(abs(x) AS VARCHAR), '.', 1), '0')));
CREATE MACRO sf_fraction_digits(x, fewest, most, wholes) AS if(abs(x) >= pow(10, wholes), repeat('#', most),
  rpad(left(split_part(CAST(x AS VARCHAR), '.', 2), fewest) || rtrim(substr(split_part(CAST(x AS VARCHAR), '.', 2), fewest + 1), '0'), most, ' '));
CREATE MACRO sf_plain_number(x, pattern) AS CASE WHEN regexp_full_match(trim(x), pattern)
  THEN if(contains(x, '-'), '-', '') || translate(x, '$,+- ', '') ELSE x || ' (not in the format)' END;
CREATE MACRO sf_from_hex(x) AS coalesce(CAST(TRY_CAST('0x' || trim(x) AS UBIGINT) AS VARCHAR), x || ' (not in the format)');

-- Dates and times

CREATE MACRO sf_epoch(x, per_second) AS make_timestamp(CAST(CAST(CAST(x AS DECIMAL(38,6)) * 1000000 AS HUGEINT) // per_second AS BIGINT));
-- Spoils the words, such as infinity and epoch, that only DuckDB reads as a moment.
CREATE MACRO sf_dateful(x) AS regexp_replace(x, '(?i)^\s*(-?infinity|epoch)\s*$', '\1 (not a moment)');
-- Two-digit years start at 1970, a year after DuckDB's.
CREATE MACRO sf_century(x) AS CASE WHEN year(x) = 1969 THEN x + to_years(100) ELSE x END;
CREATE MACRO sf_without_offset(x) AS regexp_replace(x, '(:\d\d(?:\.\d*)?(?: [AP]M)?) *(?:Z|[+-]\d\d(?::?\d\d)?)$', '\1');

-- The AUTO formats. A whole number counts seconds, or smaller units if those would pass the year 2969.
CREATE MACRO sf_read_timestamp(x) AS CASE
  WHEN x LIKE '____-__-___24:%' THEN NULL
  WHEN x LIKE '____-%' THEN coalesce(TRY_CAST(x AS TIMESTAMP), TRY_CAST(sf_without_offset(x) AS TIMESTAMP), try_strptime(x, ['%Y-%m-%d %H', '%Y-%m-%dT%H']))
  WHEN regexp_full_match(x, '-?\d{1,19}') THEN try(sf_epoch(x, CASE WHEN abs(TRY_CAST(x AS DOUBLE)) < 31536e6 THEN 1
    WHEN abs(TRY_CAST(x AS DOUBLE)) < 31536e9 THEN 1000 WHEN abs(TRY_CAST(x AS DOUBLE)) < 31536e12 THEN 1000000 ELSE 1000000000 END))
  WHEN regexp_matches(x, '\d{4}') THEN try_strptime(sf_without_offset(x), ['%m/%d/%Y', '%d-%b-%Y', '%m/%d/%Y %H:%M:%S', '%a, %d %b %Y %H:%M:%S',
    '%a, %d %b %Y %H:%M:%S.%f', '%a, %d %b %Y %I:%M:%S %p', '%a, %d %b %Y %I:%M:%S.%f %p']) END;
CREATE MACRO sf_try_timestamp(x) AS CASE WHEN sf_is_written(x) THEN sf_read_timestamp(trim(sf_written(x)))
  WHEN sf_is_number(x) THEN sf_epoch(x, 1) ELSE CAST(x AS TIMESTAMP) END;
CREATE MACRO sf_unreadable(x) AS CAST(CASE WHEN sf_is_written(x) THEN 'not recognized: ' || sf_written(x) END AS TIMESTAMP);
CREATE MACRO sf_timestamp(x) AS coalesce(sf_try_timestamp(x), sf_unreadable(x));
CREATE MACRO sf_try_date(x) AS CASE WHEN typeof(x) = 'DATE' THEN CAST(x AS DATE) ELSE CAST(sf_try_timestamp(x) AS DATE) END;
CREATE MACRO sf_date(x) AS CASE WHEN typeof(x) = 'DATE' THEN CAST(x AS DATE) ELSE CAST(sf_timestamp(x) AS DATE) END;

CREATE MACRO sf_read_zoned(x, wall) AS invoke(lambda _offset: CASE WHEN _offset <> ''
  THEN timezone('UTC', wall - to_minutes(if(_offset[1] = '-', -1, 1) * (coalesce(TRY_CAST(_offset[2:3] AS INTEGER), 0) * 60 + coalesce(TRY_CAST(_offset[4:5] AS INTEGER), 0))))
  WHEN regexp_full_match(x, '-?[\d.]+') THEN timezone('UTC', wall) ELSE CAST(wall AS TIMESTAMPTZ) END,
  translate(substr(x, length(sf_without_offset(x)) + 1), ': ', ''));
CREATE MACRO sf_try_timestamptz(x) AS CASE WHEN sf_is_written(x) OR sf_is_number(x)
  THEN sf_read_zoned(trim(sf_written(x)), sf_try_timestamp(x)) ELSE CAST(x AS TIMESTAMPTZ) END;
CREATE MACRO sf_timestamptz(x) AS coalesce(sf_try_timestamptz(x), sf_unreadable(x));

CREATE MACRO sf_try_time(x) AS CASE WHEN typeof(x) = 'TIME' THEN CAST(x AS TIME)
  WHEN sf_is_written(x) AND regexp_matches(sf_text(x), '^\s*24:|^\D*$') THEN NULL
  WHEN sf_is_written(x) THEN coalesce(CAST(try_strptime(sf_text(x), ['%I:%M:%S %p', '%I:%M %p', '%I:%M:%S.%f %p']) AS TIME),
    TRY_CAST(sf_text(x) AS TIME), CAST(sf_try_timestamp(x) AS TIME))
  ELSE CAST(CAST(x AS TIMESTAMP) AS TIME) END;
CREATE MACRO sf_time(x) AS coalesce(sf_try_time(x), CAST(sf_unreadable(x) AS TIME));

-- A date, time or timestamp stays what it is, and text becomes a timestamp.
CREATE MACRO sf_moment(x) AS replace_type(replace_type(replace_type(x, NULL, CAST(NULL AS TIMESTAMP)),
  CAST('0' AS JSON), CAST(NULL AS TIMESTAMP)), CAST('' AS VARCHAR), CAST(NULL AS TIMESTAMP));
-- What strftime takes: a time is given a date.
CREATE MACRO sf_dated(x) AS replace_type(sf_moment(x), TIME '00:00', CAST(NULL AS TIMESTAMP));
CREATE MACRO sf_printable(x) AS CASE WHEN typeof(x) = 'TIME' THEN cast_to_type(DATE '1970-01-01' + CAST(x AS TIME), sf_dated(x)) ELSE sf_dated(x) END;
CREATE MACRO sf_shift(x, span) AS cast_to_type(x + span, x);
CREATE MACRO sf_truncate(part, x) AS cast_to_type(date_trunc(part, sf_printable(x)), x);
CREATE MACRO sf_add_months(x, n) AS cast_to_type(CASE WHEN CAST(x AS DATE) = last_day(x)
  THEN x + to_days(1) + to_months(n) - to_days(1) ELSE x + to_months(n) END, x);
CREATE MACRO sf_months_between(x, y) AS CAST(date_diff('month', y, x) + CASE WHEN day(x) = day(y) OR CAST(x AS DATE) = last_day(x) AND CAST(y AS DATE) = last_day(y)
  THEN 0 ELSE (epoch(x) - epoch(date_trunc('month', x)) - epoch(y) + epoch(date_trunc('month', y))) / 86400 / 31 END AS DECIMAL(18,6));
CREATE MACRO sf_weekday(x) AS CAST(coalesce(CAST(list_position(['mo', 'tu', 'we', 'th', 'fr', 'sa', 'su'], lower(left(ltrim(x), 2))) AS VARCHAR), 'no day of the week: ' || x) AS INTEGER);
CREATE MACRO sf_next_day(x, named) AS x + CAST((sf_weekday(named) - isodow(x) + 6) % 7 + 1 AS INTEGER);
CREATE MACRO sf_previous_day(x, named) AS x - CAST((isodow(x) - sf_weekday(named) + 6) % 7 + 1 AS INTEGER);
CREATE MACRO sf_date_of(y, m, d) AS CAST(make_date(y, 1, 1) + to_months(m - 1) + to_days(d - 1) AS DATE);
CREATE MACRO sf_span_of(h, m, s, nanos) AS to_hours(h) + to_minutes(m) + to_seconds(s) + to_microseconds(nanos // 1000);

-- Variants

CREATE MACRO sf_variant(x) AS CASE WHEN typeof(x) = 'JSON' THEN CAST(x AS JSON) WHEN sf_is_number(x) THEN CAST(sf_shortest(x) AS JSON)
  WHEN typeof(x) LIKE 'TIME%' OR typeof(x) = 'BLOB' THEN to_json(sf_text(x)) ELSE to_json(x) END;
CREATE MACRO sf_parse_json(x) AS CAST(json_normalize(CAST(sf_null_if(trim(x), '') AS JSON)) AS JSON);
CREATE MACRO sf_type_of(x) AS CASE json_type(x) WHEN 'NULL' THEN 'NULL_VALUE' WHEN 'BIGINT' THEN 'INTEGER' WHEN 'UBIGINT' THEN 'INTEGER'
  WHEN 'DOUBLE' THEN 'DECIMAL' ELSE json_type(x) END;
-- What variants are compared by: their kind, then their value.
CREATE MACRO sf_rank(x) AS CASE WHEN x IS NOT NULL THEN {
  'kind': CASE json_type(x) WHEN 'BOOLEAN' THEN 0 WHEN 'VARCHAR' THEN 2 WHEN 'OBJECT' THEN 3 WHEN 'ARRAY' THEN 4 WHEN 'NULL' THEN 5 ELSE 1 END,
  'number': CASE WHEN json_type(x) IN ('BIGINT', 'UBIGINT', 'DOUBLE') THEN CAST(x AS DOUBLE) ELSE 0 END,
  'exact': CASE WHEN json_type(x) IN ('BIGINT', 'UBIGINT', 'DOUBLE') THEN coalesce(TRY_CAST(x ->> '$' AS DECIMAL(38,0)), 0) ELSE 0 END,
  'text': CASE WHEN json_type(x) IN ('BIGINT', 'UBIGINT', 'DOUBLE', 'NULL') THEN '' ELSE x ->> '$' END} END;
CREATE MACRO sf_only(x, types) AS CASE WHEN list_contains(types, sf_type_of(x)) THEN x END;
CREATE MACRO sf_items(x) AS CASE WHEN json_type(x) = 'ARRAY' THEN json_extract(x, '$[*]') END;
CREATE MACRO sf_get(x, step) AS CASE WHEN sf_is_number(step) OR typeof(step) = 'JSON' AND json_type(to_json(step)) <> 'VARCHAR'
  THEN json_extract(x, '/' || CAST(step AS BIGINT))
  WHEN json_type(x) = 'OBJECT' THEN json_extract(x, '/' || replace(replace(sf_text(step), '~', '~0'), '/', '~1')) END;
CREATE MACRO sf_to_array(x) AS CASE WHEN json_type(x) = 'ARRAY' THEN x WHEN json_type(x) <> 'NULL' THEN json_array(x) END;
CREATE MACRO sf_array(x) AS coalesce(to_json(list_transform(list_filter(x, lambda _given: _given IS NOT NULL), lambda _item: sf_variant(_item))), json_array());
CREATE MACRO sf_array_distinct(x) AS to_json(list_filter(x, lambda _member, _place: list_position(x, _member) = _place));
CREATE MACRO sf_array_slice(x, low, high) AS to_json(list_slice(x, if(low < 0, greatest(len(x) + low, 0), low) + 1, if(high < 0, greatest(len(x) + high, 0), high)));

-- An object is made from a list of {k, v}, and has its keys in order.
CREATE MACRO sf_object_with_nulls(x) AS coalesce(to_json(map_from_entries(list_sort(list_filter(x, lambda _keyed: _keyed.k IS NOT NULL)))), json_object());
CREATE MACRO sf_object(x) AS sf_object_with_nulls(list_filter(x, lambda _pair: _pair.v IS NOT NULL));
CREATE MACRO sf_fields(x) AS list_transform(list_zip(json_keys(x), json_extract(x, '$.*')), lambda _zipped: {'k': _zipped[1], 'v': _zipped[2]});
CREATE MACRO sf_object_filter(x, names, keep) AS CASE WHEN x IS NOT NULL THEN sf_object(list_filter(sf_fields(x), lambda _field: list_contains(names, _field.k) = keep)) END;
CREATE MACRO sf_object_insert(x, named, added, updates) AS CASE WHEN x IS NOT NULL
  THEN sf_object(list_filter(sf_fields(x), lambda _old: NOT updates OR _old.k IS DISTINCT FROM named) || [{'k': named, 'v': added}]) END;

-- The rows of FLATTEN, as {k: key, p: path, i: index, v: value}.
CREATE MACRO sf_sequence(x) AS CAST(hash(x) >> 1 AS BIGINT);
CREATE MACRO sf_entries(x, prefix, wanted) AS CASE
  WHEN json_type(x) = 'ARRAY' AND wanted <> 'OBJECT' THEN list_transform(json_extract(x, '$[*]'),
    lambda _element, _index: {'k': CAST(NULL AS VARCHAR), 'p': prefix || '[' || (_index - 1) || ']', 'i': _index - 1, 'v': _element})
  WHEN json_type(x) = 'OBJECT' AND wanted <> 'ARRAY' THEN list_transform(list_sort(sf_fields(x)), lambda _each: {'k': _each.k,
    'p': prefix || if(regexp_full_match(_each.k, '[A-Za-z_]\w*'), if(prefix = '', '', '.') || _each.k, '[''' || _each.k || ''']'), 'i': CAST(NULL AS BIGINT), 'v': _each.v}) END;
CREATE MACRO sf_or_null_row(x) AS CASE WHEN len(x) > 0 THEN x ELSE [NULL] END;
