// Package checklist reads and ticks the checkboxes of a Markdown task.
package checklist

import (
	"regexp"
	"slices"
	"strings"
)

var boxLine = regexp.MustCompile(`(?m)^([ \t]*(?:[-*+]|\d+[.)])[ \t]+\[)([ xX])(\][ \t]+(\S.*))$`)

// A Box is one item of a checklist.
type Box struct {
	Label  string
	Ticked bool
}

// Parse lists the boxes in markdown.
func Parse(markdown string) []Box {
	var boxes []Box
	for _, m := range boxLine.FindAllStringSubmatch(markdown, -1) {
		boxes = append(boxes, Box{Label: strings.TrimSpace(m[4]), Ticked: m[2] != " "})
	}
	return boxes
}

// Ticked returns the labels of the ticked boxes.
func Ticked(markdown string) []string {
	var labels []string
	for _, box := range Parse(markdown) {
		if box.Ticked {
			labels = append(labels, box.Label)
		}
	}
	return labels
}

// Set returns markdown with only the boxes of these labels ticked.
func Set(markdown string, labels []string) string {
	return boxLine.ReplaceAllStringFunc(markdown, func(line string) string {
		m := boxLine.FindStringSubmatch(line)
		if slices.Contains(labels, strings.TrimSpace(m[4])) {
			return m[1] + "x" + m[3]
		}
		return m[1] + " " + m[3]
	})
}
