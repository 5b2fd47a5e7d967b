package foreign

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"strings"
	"testing"
)

func TestABlockIsUnpackedUpToTheLimit(t *testing.T) {
	codec := streamCodec{most: 160, open: func(in io.Reader) (io.Reader, error) { return in, nil }}
	block := []byte(strings.Repeat("abcdefg", 23))
	for size := range 161 {
		if got, err := codec.Decompress(block[:size]); err != nil || !bytes.Equal(got, block[:size]) {
			t.Errorf("%d bytes gave %q, %v", size, got, err)
		}
	}
	if _, err := codec.Decompress(block); !errors.Is(err, errLargeBlock) {
		t.Errorf("161 bytes gave %v", err)
	}
}

func TestTheLibrarysLimitIsSaidInOurWords(t *testing.T) {
	file := binary.AppendVarint([]byte(magic+"\x000123456789abcdef\x02"), mostBlock+1)
	c, err := openContainer(bytes.NewReader(file))
	if err == nil {
		err = c.each(&schema{plain: []byte(`"long"`)}, func(decode func(any) error) error { return decode(new(int64)) })
	}
	if err == nil || err.Error() != errLargeBlock.Error() {
		t.Errorf("got %v", err)
	}
}
