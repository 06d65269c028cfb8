package sheet

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxLineSize = 1 << 20

// lines is a file as UTF-8, line by line.
type lines struct {
	*bufio.Scanner
	number int // of the current line
}

func openLines(file io.ReadSeeker) (*lines, error) {
	_, err := file.Seek(0, io.SeekStart)
	scanner := bufio.NewScanner(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	scanner.Buffer(make([]byte, 64<<10), maxLineSize+len("\r\n"))
	scanner.Split(cutLine)
	return &lines{Scanner: scanner}, err
}

// cutLine ends a line at LF, CRLF or CR.
func cutLine(data []byte, atEOF bool) (advance int, line []byte, err error) {
	line, _, _ = bytes.Cut(data, []byte("\n"))
	line, _, _ = bytes.Cut(line, []byte("\r"))
	end := len(line)
	switch {
	case end == len(data) && atEOF && end > 0:
		advance = end
	case end == len(data), end == len(data)-1 && data[end] == '\r' && !atEOF:
		return 0, nil, nil
	case bytes.HasPrefix(data[end:], []byte("\r\n")):
		advance = end + 2
	default:
		advance = end + 1
	}
	// Each of several joined files may start with a byte order mark.
	return advance, bytes.TrimPrefix(line, []byte("\uFEFF")), nil
}

func (l *lines) next() bool {
	l.number++
	return l.Scan()
}

func (l *lines) err() error {
	if errors.Is(l.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d is longer than 1 MiB", l.number)
	}
	return l.Err()
}
