package translate

import (
	"strings"
)

// dateParts gives DuckDB's name for each of Snowflake's spellings.
var dateParts = byEachName(map[string]string{
	"YEAR Y YY YYY YYYY YR YEARS YRS": "year",
	"QUARTER Q QTR QTRS QUARTERS":     "quarter",
	"MONTH MM MON MONS MONTHS":        "month",
	"WEEK W WK WEEKS WEEKOFYEAR WOY WY WEEKISO WEEK_ISO WEEKOFYEARISO WEEKOFYEAR_ISO": "week",
	"DAY D DD DAYS DAYOFMONTH":                                         "day",
	"HOUR H HH HR HOURS HRS":                                           "hour",
	"MINUTE M MI MIN MINUTES MINS":                                     "minute",
	"SECOND S SEC SECONDS SECS":                                        "second",
	"MILLISECOND MS MSEC MILLISECONDS":                                 "millisecond",
	"MICROSECOND US USEC MICROSECONDS":                                 "microsecond",
	"NANOSECOND NS NSEC NANOSEC NSECOND NANOSECONDS NANOSECS NSECONDS": "nanosecond",
	"DAYOFWEEK WEEKDAY DOW DW":                                         "dow",
	"DAYOFWEEKISO DAYOFWEEK_ISO WEEKDAY_ISO DOW_ISO DW_ISO":            "isodow",
	"DAYOFYEAR YEARDAY DOY DY":                                         "doy",
	"YEAROFWEEK YEAROFWEEKISO":                                         "isoyear",
	"EPOCH_SECOND EPOCH EPOCH_SECONDS":                                 "epoch_s",
	"EPOCH_MILLISECOND EPOCH_MILLISECONDS":                             "epoch_ms",
	"EPOCH_MICROSECOND EPOCH_MICROSECONDS":                             "epoch_us",
	"EPOCH_NANOSECOND EPOCH_NANOSECONDS":                               "epoch_ns",
})

// spans make an interval of so many of a part.
var spans = map[string]string{
	"year": "to_years", "quarter": "to_quarters", "month": "to_months", "week": "to_weeks", "day": "to_days",
	"hour": "to_hours", "minute": "to_minutes", "second": "to_seconds", "millisecond": "to_milliseconds", "microsecond": "to_microseconds",
}

var calendarParts = setOf("year quarter month week day")

func span(part string, count node) node {
	k, whole := interval, asBigInteger
	if calendarParts[part] {
		k, whole = period, asInteger
	}
	if _, isConstant := count.integer(); isConstant {
		return node{sql: "INTERVAL (" + count.value + ") " + strings.ToUpper(part), kind: k}
	}
	return fill(k, spans[part]+"($1)", whole(count))
}

// datePart reads the argument that names a part, with or without quotes.
func (p *parser) datePart(c *call, i int, mustSpan bool) string {
	name := c.args[i].value
	if column := c.args[i].column; column != nil && len(column.parts) == 1 {
		name = column.last().value
	} else if !c.args[i].isString() {
		p.refuse("%s with a date part that is not a constant", c.name)
	}
	part := dateParts[strings.ToUpper(name)]
	if part == "" || mustSpan && spans[part] == "" {
		p.refuse("%s with the date part %s", c.name, name)
	}
	return part
}

var dateFunctions = map[string]function{
	"CURRENT_DATE": form(date, "", "current_date"),
	"CURRENT_TIMESTAMP LOCALTIMESTAMP GETDATE SYSTIMESTAMP": form(zoned, "i", "current_timestamp", "current_timestamp"),
	"CURRENT_TIME LOCALTIME":                                form(clock, "i", "localtime", "localtime"),
	"SYSDATE":                                               form(timestamp, "", "timezone('UTC', current_timestamp)"),
	"DATEADD TIMEADD TIMESTAMPADD":                          custom(3, 3, dateAdd),
	"DATEDIFF TIMEDIFF TIMESTAMPDIFF":                       custom(3, 3, dateDiff),
	"DATE_TRUNC":                                            custom(2, 2, truncateMoment),
	"DATE_PART EXTRACT":                                     custom(2, 2, func(p *parser, c *call) node { return extract(p.datePart(c, 0, false), c.args[1]) }),
	"YEAR QUARTER MONTH WEEK WEEKOFYEAR WEEKISO DAY DAYOFMONTH DAYOFWEEK DAYOFWEEKISO DAYOFYEAR YEAROFWEEK YEAROFWEEKISO HOUR MINUTE SECOND": custom(1, 1,
		func(_ *parser, c *call) node { return extract(dateParts[c.name], c.args[0]) }),
	"DAYNAME":        form(text, "m", "strftime($1, '%a')"),
	"MONTHNAME":      form(text, "m", "strftime($1, '%b')"),
	"ADD_MONTHS":     form(moment, "mi", "sf_add_months($*)"),
	"MONTHS_BETWEEN": form(decimal, "mm", "sf_months_between($*)"),
	"NEXT_DAY":       form(date, "dt", "sf_next_day($*)"),
	"PREVIOUS_DAY":   form(date, "dt", "sf_previous_day($*)"),
	"LAST_DAY": custom(1, 2, func(p *parser, c *call) node {
		if len(c.args) == 1 {
			return fill(date, "last_day($1)", asDate(c.args[0]))
		}
		part := p.datePart(c, 1, true)
		return fill(date, "(CAST(date_trunc('"+part+"', $1) + $2 AS DATE) - 1)", asDate(c.args[0]), span(part, integerNode(1)))
	}),
	"DATE_FROM_PARTS DATEFROMPARTS": form(date, "iii", "sf_date_of($*)"),
	"TIME_FROM_PARTS TIMEFROMPARTS": form(clock, "iiil", "(TIME '00:00' + sf_span_of($*, 0))", "(TIME '00:00' + sf_span_of($*))"),
	"TIMESTAMP_FROM_PARTS TIMESTAMPFROMPARTS TIMESTAMP_NTZ_FROM_PARTS TIMESTAMPNTZFROMPARTS": custom(2, 7, timestampFromParts),
	"CONVERT_TIMEZONE": custom(2, 3, func(_ *parser, c *call) node {
		if len(c.args) == 2 {
			// DuckDB's values carry no zone, so the result is that zone's wall clock.
			instant := toMoment(c.args[1], zoned, false)
			wall := fill(timestamp, "timezone($*)", asText(c.args[0]), instant)
			wall.instant = instant.sql
			return wall
		}
		return fill(timestamp, "timezone($2, timezone($1, $3))", asText(c.args[0]), asText(c.args[1]), toMoment(c.args[2], timestamp, false))
	}),
}

// dateAdd keeps a date a date, unless the part is less than a day.
func dateAdd(p *parser, c *call) node {
	by, to := span(p.datePart(c, 0, true), c.args[1]), asMoment(c.args[2])
	switch {
	case by.kind == period && to.kind == moment:
		return fill(moment, "sf_shift($*)", to, by)
	case by.kind == period && to.kind == date:
		return fill(date, "CAST($1 + $2 AS DATE)", to, by)
	case to.kind == date:
		return fill(timestamp, "($1 + $2)", to, by)
	}
	return fill(to.kind, "($1 + $2)", to, by)
}

// dateDiff counts the boundaries between two moments, as DuckDB does for all but weeks.
func dateDiff(p *parser, c *call) node {
	part, from, to := p.datePart(c, 0, false), asMoment(c.args[1]), asMoment(c.args[2])
	if !calendarParts[part] {
		from, to = asInstant(from), asInstant(to)
	}
	switch part {
	case "week":
		return fill(whole, "(date_diff('day', date_trunc('week', $1), date_trunc('week', $2)) // 7)", from, to)
	case "nanosecond":
		return fill(whole, "(date_diff('microsecond', $*) * 1000)", from, to)
	default:
		return fill(whole, "date_diff('"+p.datePart(c, 0, true)+"', $*)", from, to)
	}
}

func truncateMoment(p *parser, c *call) node {
	part, value := stringNode(p.datePart(c, 0, true)), asMoment(c.args[1])
	switch value.kind {
	case timestamp, zoned:
		return fill(value.kind, "date_trunc($*)", part, value)
	case date:
		return fill(date, "CAST(date_trunc($*) AS DATE)", part, value)
	default:
		return fill(value.kind, "sf_truncate($*)", part, value)
	}
}

func extract(part string, from node) node {
	template := map[string]string{
		"epoch_s": "CAST(floor(epoch($1)) AS BIGINT)", "epoch_ms": "epoch_ms($1)", "epoch_us": "epoch_us($1)", "epoch_ns": "epoch_ns($1)",
		"millisecond": "(millisecond($1) % 1000)", "microsecond": "(microsecond($1) % 1000000)", "nanosecond": "(microsecond($1) % 1000000 * 1000)",
		"dow": "dayofweek($1)", "doy": "dayofyear($1)",
	}[part]
	if template == "" {
		template = part + "($1)"
	}
	if strings.HasPrefix(part, "epoch") {
		from = asInstant(from)
	}
	return fill(whole, template, asMoment(from))
}

func timestampFromParts(p *parser, c *call) node {
	switch len(c.args) {
	case 2:
		return fill(timestamp, "($1 + $2)", asDate(c.args[0]), toMoment(c.args[1], clock, false))
	case 6, 7:
		args := append(convert(c.args, "iiiiiil"), integerNode(0))
		return fill(timestamp, "(sf_date_of($1, $2, $3) + sf_span_of($4, $5, $6, $7))", args...)
	}
	p.refuse("function %s with %d arguments", c.name, len(c.args))
	return node{}
}
