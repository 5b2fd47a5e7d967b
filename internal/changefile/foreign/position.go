package foreign

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/changefile/origin"
	"github.com/millrace/millrace/internal/changefile/record"
)

// recordMetadata has the fields of all connectors. Their Avro types vary.
type recordMetadata struct {
	Connector any `avro:"connector"`
	Op        any `avro:"op"`
	Key       any `avro:"key"`
	Snapshot  any `avro:"snapshot"`
	Captured  any `avro:"ts_ms"`
	Committed any `avro:"source_ts_ms"`
	Tx        any `avro:"txId"`

	Sequence any `avro:"sequence"`

	File any `avro:"file"`
	Pos  any `avro:"pos"`
	Row  any `avro:"row"`
	GTID any `avro:"gtid"`

	CommitLSN any `avro:"commit_lsn"`
	ChangeLSN any `avro:"change_lsn"`
	SerialNo  any `avro:"event_serial_no"`

	RecordSet any `avro:"rs_id"`
	SSN       any `avro:"ssn"`
	SCN       any `avro:"scn"`
	CommitSCN any `avro:"commit_scn"`

	SerialNumber any `avro:"event_serial_number"`
}

// connector reads one database's position fields.
type connector struct {
	// needs names those without which changes have no order.
	needs []string
	// unsure is how many bytes of its position a transaction that sorts just before a snapshot must share
	// with it, for it to have perhaps committed after. It is negative where positions always tell.
	unsure int
	// place sets an event's position, and what else it knows. Sequence writes Matillion's number for it.
	place    func(m *recordMetadata, e *event, n *numbers)
	sequence func(dst []byte, m *recordMetadata, n *numbers) []byte
}

const postgres, oracle = "postgresql", "oracle"

var connectors = map[string]connector{
	postgres: {[]string{"sequence"}, 0, placePostgres, func(dst []byte, m *recordMetadata, n *numbers) []byte {
		previous, lsn := n.pair(m.Sequence)
		return origin.AppendPostgres(dst, previous, lsn)
	}},
	"mysql": {[]string{"file", "pos", "row"}, -1, placeMySQL, func(dst []byte, m *recordMetadata, n *numbers) []byte {
		return origin.AppendMySQL(dst, n.binlog(m.File), n.whole(m.Pos), n.whole(m.Row))
	}},
	"sqlserver": {[]string{"commit_lsn", "change_lsn"}, 16, placeSQLServer, func(dst []byte, m *recordMetadata, _ *numbers) []byte {
		return append(dst, cmp.Or(textOf(m.ChangeLSN), textOf(m.CommitLSN))...)
	}},
	oracle: {[]string{"rs_id", "ssn"}, 8, placeOracle, func(dst []byte, m *recordMetadata, n *numbers) []byte {
		return fmt.Appendf(dst, "%s.%016x", cmp.Or(strings.TrimSpace(textOf(m.RecordSet)), "0x000000.00000000.0000"), n.whole(m.SSN))
	}},
	IBMi: {[]string{"event_serial_number"}, 16, placeIBMi, func(dst []byte, m *recordMetadata, n *numbers) []byte {
		return n.large(m.SerialNumber).Append(dst, 10)
	}},
}

// IBMi is the connector whose sequence numbers are numbers.
const IBMi = "db2_ibm_i"

func connectorOf(name string, declared []string) (connector, error) {
	c, known := connectors[name]
	if !known {
		return c, fmt.Errorf("its connector %q is none of postgresql, mysql, sqlserver, oracle and db2_ibm_i", name)
	}
	for _, field := range c.needs {
		if !slices.Contains(declared, field) {
			return c, fmt.Errorf("its metadata lacks %s, without which changes have no order; an agent from 2.83.4 on writes it", field)
		}
	}
	return c, nil
}

func appendWords(dst []byte, words ...uint64) []byte {
	for _, word := range words {
		dst = binary.BigEndian.AppendUint64(dst, word)
	}
	return dst
}

// placePostgres orders by the commit before the event's own, and then by the event's place.
func placePostgres(m *recordMetadata, e *event, n *numbers) {
	previous, lsn := n.pair(m.Sequence)
	if e.op == record.OpRead {
		e.position = appendWords(e.position, max(previous, lsn), 0)
		return
	}
	// The first transaction after a start knows of no commit. Any change to the same row was committed before its own place.
	e.position, e.reach = appendWords(e.position, cmp.Or(previous, lsn), lsn), appendWords(e.reach, max(previous, lsn), lsn)
	e.spot, e.transaction = lsn, previous+1
}

// floats reports whether a change's position is only the earliest at which it may have committed.
func (e *event) floats(s *shape) bool { return s.connector == postgres && !s.own && e.transaction == 1 }

func placeMySQL(m *recordMetadata, e *event, n *numbers) {
	file, position, row := n.binlog(m.File), n.whole(m.Pos), n.whole(m.Row)
	if e.op == record.OpRead {
		row = 0
	}
	e.position = appendWords(e.position, file, position, row)
	if e.tx = append(e.tx[:0], textOf(m.GTID)...); len(e.tx) > 0 {
		e.transaction = 1
	} else {
		e.transaction = file<<40 + position
	}
}

func placeSQLServer(m *recordMetadata, e *event, n *numbers) {
	commitHigh, commitLow := n.address(cmp.Or(m.CommitLSN, m.ChangeLSN), ":")
	if e.op == record.OpRead {
		e.position = appendWords(e.position, commitHigh, commitLow, beyond(commitHigh|commitLow), 0, 0)
		return
	}
	high, low := n.address(m.ChangeLSN, ":")
	e.position, e.transaction = appendWords(e.position, commitHigh, commitLow, high, low, n.whole(m.SerialNo)), commitHigh<<48+commitLow
}

// placeOracle leads with the system change numbers where there are any: they give the order of commits, and a snapshot its place.
func placeOracle(m *recordMetadata, e *event, n *numbers) {
	scn, commit := n.whole(m.SCN), n.whole(m.CommitSCN)
	high, low := n.address(m.RecordSet, ".")
	if e.op == record.OpRead && scn != 0 {
		e.position = appendWords(e.position, scn, beyond(scn), 0, 0, 0)
		return
	}
	e.position, e.transaction = appendWords(e.position, cmp.Or(commit, scn), scn, high, low, n.whole(m.SSN)), commit
}

// scnUse notes which of Oracle's events have system change numbers. Those without sort first, which is right only if they came first.
type scnUse struct {
	firstWith, lastWithout int64
	// file has the last without.
	file int
}

func (u *scnUse) include(e *event) {
	switch {
	case isPlaced(e.position[:8]):
		u.firstWith = min(cmp.Or(u.firstWith, e.captured), e.captured)
	case isPlaced(e.position) && e.captured > u.lastWithout:
		u.lastWithout, u.file = e.captured, e.file
	}
}

func (u *scnUse) isDropped() bool { return u.firstWith != 0 && u.lastWithout > u.firstWith }

func placeIBMi(m *recordMetadata, e *event, n *numbers) {
	serial := n.large(m.SerialNumber)
	var rank uint64
	if e.op == record.OpRead {
		rank = beyond(uint64(serial.Sign()))
	}
	e.position = appendWords(append(e.position, serial.FillBytes(make([]byte, 16))...), rank)
}

// beyond puts a snapshot after the changes of the commit that it names, if it names one.
func beyond(commit uint64) uint64 {
	if commit == 0 {
		return 0
	}
	return math.MaxUint64
}

// numbers reads position fields. It keeps its first mistake, and takes null for zero.
type numbers struct{ err error }

func (n *numbers) check(value any, err error) {
	if err != nil && n.err == nil {
		n.err = fmt.Errorf("%q is no position in its log", textOf(value))
	}
}

func (n *numbers) whole(value any) uint64 {
	if number := integerOf(value); number > 0 || value == nil {
		return uint64(number)
	}
	number, err := strconv.ParseUint(textOf(value), 10, 64)
	n.check(value, err)
	return number
}

func (n *numbers) large(value any) *big.Int {
	text := cmp.Or(textOf(value), "0")
	if fields, isScaled := value.(map[string]any); isScaled && integerOf(fields["scale"]) == 0 {
		value = fields["value"]
	}
	if digits, isDecimal := value.([]byte); isDecimal {
		text = record.DecimalText(digits, 0)
	}
	number, ok := new(big.Int).SetString(text, 10)
	if !ok || number.Sign() < 0 || number.BitLen() > 128 {
		n.check(text, strconv.ErrSyntax)
		return new(big.Int)
	}
	return number
}

// pair reads a JSON array of two numbers, which may be strings or null.
func (n *numbers) pair(value any) (first, second uint64) {
	if value == nil {
		return 0, 0
	}
	item := func(text string) uint64 {
		if text = strings.Trim(text, `[]" `); text == "null" {
			return 0
		}
		number, err := strconv.ParseUint(text, 10, 64)
		n.check(value, err)
		return number
	}
	left, right, _ := strings.Cut(textOf(value), ",")
	return item(left), item(right)
}

func (n *numbers) binlog(value any) uint64 {
	if textOf(value) == "" {
		return 0
	}
	number, err := origin.BinlogNumber(textOf(value))
	n.check(value, err)
	return number
}

// address reads a log's file, block and slot in hex.
func (n *numbers) address(value any, separator string) (file, inFile uint64) {
	text := strings.TrimPrefix(strings.TrimSpace(textOf(value)), "0x")
	if text == "" || text == "NULL" {
		return 0, 0
	}
	first, rest, _ := strings.Cut(text, separator)
	second, third, _ := strings.Cut(rest, separator)
	file, errFile := strconv.ParseUint(first, 16, 64)
	block, errBlock := strconv.ParseUint(second, 16, 40)
	slot, errSlot := strconv.ParseUint(third, 16, 24)
	n.check(value, errors.Join(errFile, errBlock, errSlot))
	return file, block<<24 | slot
}
