package floodfill

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

const (
	signature   = "\x89PNG\r\n\x1a\n"
	headerStart = signature + "\x00\x00\x00\x0dIHDR"
	headerSize  = len(headerStart) + 13 + 4 // with the fields and their checksum
)

// graySize returns the dimensions of an 8- or 16-bit gray PNG from its start.
func graySize(start []byte) (width, height uint32, gray bool) {
	if len(start) < headerSize || !bytes.HasPrefix(start, []byte(headerStart)) {
		return 0, 0, false
	}
	fields := start[len(headerStart):]
	depth, colorType := fields[8], fields[9]
	return binary.BigEndian.Uint32(fields), binary.BigEndian.Uint32(fields[4:]), colorType == 0 && (depth == 8 || depth == 16)
}

// layout is a PNG file cut around its pixel data.
type layout struct {
	header, before, pixels, after []byte
	// rewritable is false if a chunk might go wrong once the pixels change.
	rewritable bool
}

// cut splits a file that starts with a PNG header.
func cut(file []byte) (layout, error) {
	first, last, rewritable := 0, 0, true
	for at := headerSize; ; {
		rest := file[at:]
		if len(rest) < 12 || int64(binary.BigEndian.Uint32(rest)) > int64(len(rest)-12) {
			return layout{}, fmt.Errorf("the PNG is cut short in the chunk at byte %d", at)
		}
		end := at + 12 + int(binary.BigEndian.Uint32(rest))
		switch kind := string(rest[4:8]); {
		case kind == "IEND" && first == 0:
			return layout{}, errors.New("the PNG has no pixel data")
		case kind == "IEND":
			return layout{file[:headerSize], file[headerSize:first], file[first:last], file[last:], rewritable}, nil
		case kind != "IDAT":
			rewritable = rewritable && survivesEditing(kind)
		case first == 0:
			first, last = at, end
		case last == at:
			last = end
		default:
			return layout{}, fmt.Errorf("the PNG's pixel data resumes after another chunk at byte %d", at)
		}
		at = end
	}
}

// survivesEditing is true of chunks that PNG marks ancillary and safe to copy
// (text, resolution, Exif), and of those known not to depend on the pixels.
// Transparency, animation and signatures are not among them.
func survivesEditing(kind string) bool {
	const lowerCase = 0x20
	known := []string{"bKGD", "cHRM", "cICP", "cLLI", "gAMA", "iCCP", "mDCV", "pCAL", "sBIT", "sCAL", "sPLT", "sRGB", "sTER", "tIME"}
	return kind[0]&kind[3]&lowerCase != 0 || slices.Contains(known, kind)
}
