package prd

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

const noPriority = math.MaxInt32

// priority is infinite for a story that has none.
func (d *document) priority(fields []field) float64 {
	for _, f := range d.all(fields, "priority") {
		word, ok := scalar(f.value)
		if ok && word == "" {
			break
		}
		if n, known := priorityWords[fold(word)]; known {
			return n
		}
		if n, err := strconv.ParseFloat(strings.TrimPrefix(strings.ToLower(word), "p"), 64); err == nil && !math.IsNaN(n) && !math.IsInf(n, 0) {
			return n
		}
		d.refuse(f.name, f.value, `a number, "high", "medium", "low" or "P0"`)
	}
	return math.Inf(1)
}

// setPriorities keeps the file's numbers when they are small integers. Otherwise,
// as when 2.5 slips a story in between two others, it numbers them in order.
func (d *document) setPriorities(given []float64) {
	var order []float64
	plain := true
	for _, p := range given {
		if !math.IsInf(p, 1) {
			order, plain = append(order, p), plain && p == math.Trunc(p) && math.Abs(p) < noPriority
		}
	}
	slices.Sort(order)
	for i, p := range given {
		switch s := &d.prd.Stories[i]; {
		case math.IsInf(p, 1):
			s.Priority = noPriority
		case plain:
			s.Priority = int(p)
		default:
			s.Priority, _ = slices.BinarySearch(order, p)
		}
	}
}
