package floodfill

import (
	"encoding/binary"
	"image"
	"math"
	"math/bits"
	"slices"
)

// fill8 sets to black every pixel strictly below threshold that is 4-connected
// to the image's border through such pixels, and reports whether any pixel
// changed. Its time is linear in the number of pixels.
func fill8(img *image.Gray, threshold uint8) (changed bool) {
	return fill(plane{img.Pix, img.Stride, img.Rect.Dx(), img.Rect.Dy(), 1}, uint16(threshold))
}

// fill16 is fill8 for 16-bit samples. The threshold is not scaled: 30 means
// the sample value 30.
func fill16(img *image.Gray16, threshold uint16) (changed bool) {
	return fill(plane{img.Pix, img.Stride, img.Rect.Dx(), img.Rect.Dy(), 2}, threshold)
}

// plane is what Gray and Gray16 have in common.
type plane struct {
	pix                   []byte
	stride, width, height int
	sampleBytes           int
}

// samples returns the up to 64 samples of row y that one mask word covers.
func (p *plane) samples(y, word int) []byte {
	row := p.pix[y*p.stride:]
	return row[word*64*p.sampleBytes : min(word*64+64, p.width)*p.sampleBytes]
}

// fill works on a bit per pixel, 64 at a time. Noise around the threshold
// breaks rows into runs of a pixel or two, on which a scanline fill spends its
// time mispredicting branches.
func fill(p plane, threshold uint16) (changed bool) {
	if p.width <= 0 || p.height <= 0 {
		return false
	}
	m := newMask(p.width, p.height)
	for y := range p.height {
		for word := range m.words {
			if p.sampleBytes == 1 {
				m.dark[m.at(y, word)] = below8(p.samples(y, word), uint8(threshold))
			} else {
				m.dark[m.at(y, word)] = below16(p.samples(y, word), threshold)
			}
		}
	}
	m.floodFromBorder(p.width, p.height)
	for y := range p.height {
		for word := range m.words {
			if reached := m.reached[m.at(y, word)]; reached != 0 {
				changed = blacken(p.samples(y, word), reached, p.sampleBytes) || changed
			}
		}
	}
	return changed
}

// below8 sets bit i if sample i is below the threshold.
func below8(samples []byte, threshold uint8) (dark uint64) {
	const ones, tops, gather = 0x0101010101010101, 0x8080808080808080, 0x0002040810204081
	i, thresholds := 0, ones*uint64(threshold)
	for ; len(samples) >= 8; samples, i = samples[8:], i+8 {
		dark |= lanesBelow(binary.LittleEndian.Uint64(samples), thresholds, tops) * gather >> 56 << (i & 63)
	}
	for j, sample := range samples {
		if sample < threshold {
			dark |= 1 << (i + j)
		}
	}
	return dark
}

// below16 is below8 for big-endian 16-bit samples.
func below16(samples []byte, threshold uint16) (dark uint64) {
	const ones, tops, gather = 0x0001000100010001, 0x8000800080008000, 1<<63 | 1<<46 | 1<<29 | 1<<12
	i, thresholds := 0, ones*uint64(threshold)
	for ; len(samples) >= 8; samples, i = samples[8:], i+4 {
		dark |= (lanesBelow(binary.BigEndian.Uint64(samples), thresholds, tops) >> 15) * gather >> 60 << (i & 63)
	}
	for ; len(samples) >= 2; samples, i = samples[2:], i+1 {
		if binary.BigEndian.Uint16(samples) < threshold {
			dark |= 1 << i
		}
	}
	return dark
}

// lanesBelow compares unsigned lanes, whose top bits are tops, and sets the top
// bit of each lane in which x < y.
func lanesBelow(x, y, tops uint64) uint64 {
	lowAtLeast := (x | tops) - (y &^ tops)
	return (^x&y | ^(x^y)&^lowAtLeast) & tops
}

// blacken zeroes the chosen samples and reports whether any was not yet zero.
func blacken(samples []byte, chosen uint64, sampleBytes int) (changed bool) {
	if chosen == math.MaxUint64 && slices.ContainsFunc(samples, func(b byte) bool { return b != 0 }) {
		clear(samples)
		return true
	}
	var erased uint64
	perLoad := 8 / sampleBytes
	lanes := &laneMasks[sampleBytes-1]
	for ; len(samples) >= 8; samples, chosen = samples[8:], chosen>>(perLoad&63) {
		v, lane := binary.LittleEndian.Uint64(samples), lanes[uint8(chosen)]
		erased |= v & lane
		binary.LittleEndian.PutUint64(samples, v&^lane)
	}
	for ; chosen != 0; chosen &= chosen - 1 {
		at := bits.TrailingZeros64(chosen) * sampleBytes
		erased |= uint64(samples[at] | samples[at+sampleBytes-1])
		clear(samples[at : at+sampleBytes])
	}
	return erased != 0
}

// laneMasks widens each bit of an index to a lane of one byte, or of two.
var laneMasks = func() (masks [2][256]uint64) {
	for chosen := range 256 {
		for lane := range 8 {
			if chosen>>lane&1 == 1 {
				masks[0][chosen] |= 0xff << (8 * lane)
				masks[1][chosen] |= 0xffff << (16 * lane)
			}
		}
	}
	return masks
}()
