package finding

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

const (
	// room is about what a prompt and the journal carry of one failure.
	room = 6000
	// small is output in which nothing is worth leaving out.
	small = 800
	// gap begins a line that stands for what was left out.
	gap = "[…"
)

// Extract returns the errors in a command's whole output, and its closing lines.
// The result reads like the output, so Brief and Kind take either.
func Extract(output string) string {
	if output = strings.Trim(output, "\n"); len(output) <= small {
		return output
	}
	findings, rest := scan(output)
	if len(findings) == 0 {
		return ends(output)
	}
	closing := text.Tail(strings.Join(rest, "\n"), 8, 800)
	kept := fit(findings, room-len(closing))
	parts := []string{render(kept)}
	if more := len(findings) - len(kept); more > 0 {
		parts = append(parts, fmt.Sprintf("%s %s …]", gap, text.Count(more, "more error")))
	} else if closing != "" {
		parts = append(parts, gap+"]")
	}
	return strings.TrimSpace(strings.Join(append(parts, closing), "\n"))
}

// fit returns the findings that limit bytes hold, in order. One of each kind comes before a second of any.
func fit(findings []*finding, limit int) []*finding {
	keep, kinds := make([]bool, len(findings)), map[string]bool{}
	for _, repeats := range []bool{false, true} {
		for i, f := range findings {
			if keep[i] || kinds[f.Kind] && !repeats {
				continue
			}
			if size := len(render(findings[i:i+1])) + 2; size <= limit || i == 0 {
				keep[i], kinds[f.Kind], limit = true, true, limit-size
			}
		}
	}
	var kept []*finding
	for i, f := range findings {
		if keep[i] {
			kept = append(kept, f)
		}
	}
	return kept
}

func render(findings []*finding) string {
	var lines []string
	for i, f := range findings {
		// A blank line ends a Rust error. Errors of one line need none.
		if i > 0 && len(findings[i-1].lines) > 1 {
			lines = append(lines, "")
		}
		if f.heading != "" && (i == 0 || f.heading != findings[i-1].heading) {
			lines = append(lines, text.Head(f.heading, widest))
		}
		lines = append(lines, f.lines...)
	}
	return strings.Join(lines, "\n")
}

// ends cuts an unknown tool's output. Compilers put what matters first and test
// runners last; of the middle, the lines that sound like errors stay.
func ends(output string) string {
	const head, middle, tail = 1500, 1500, 3000
	if len(output) <= room {
		return output
	}
	parts, size := []string{text.Head(output, head)}, 0
	for line := range strings.SplitSeq(output[head:len(output)-tail], "\n") {
		if !alarming(line) {
			continue
		}
		if line = text.Head(strings.ToValidUTF8(line, ""), widest); !slices.Contains(parts, line) {
			if size += len(line) + 1; size > middle {
				break
			}
			parts = append(parts, line)
		}
	}
	return strings.Join(append(parts, text.Tail(output, tail, tail)), "\n")
}

// Lead is the error that Kind names, in the tool's own words and with nothing before it: in one line, or in at most so many.
func Lead(output string, lines int) string {
	findings, _ := scan(output)
	switch findings = commonestFirst(findings); {
	case len(findings) == 0:
		line := telling(output)
		if line == "" {
			return ""
		}
		output = output[strings.Index(output, line):]
	case lines == 1:
		return cmp.Or(findings[0].Message, findings[0].lines[0])
	default:
		output = render(findings)
	}
	all := strings.SplitN(output, "\n", lines+1)
	return strings.TrimRight(strings.Join(all[:min(lines, len(all))], "\n"), "\n")
}

// Quote is what follows a failure's reason in a message: a colon and its Brief output, indented. It is "" without output.
func Quote(output string) string {
	if strings.TrimSpace(output) == "" {
		return ""
	}
	return ":\n" + text.Indent(Brief(output, 30, 4000), "    ")
}

// Brief cuts an extract to so many lines and about limit bytes, beginning with the error that Kind names.
func Brief(output string, lines, limit int) string {
	output = strings.Trim(output, "\n")
	if len(output) <= limit && strings.Count(output, "\n") < lines {
		return output
	}
	findings, rest := scan(output)
	if len(findings) == 0 {
		// The end, unless the error would not be in it.
		tail := text.Tail(output, lines, limit)
		if line := telling(output); !strings.Contains(tail, line) {
			return text.Head(line, widest) + "\n" + gap + "]\n" + text.Tail(output, max(1, lines-2), limit)
		}
		return tail
	}
	all := slices.DeleteFunc(strings.Split(render(commonestFirst(findings)), "\n"), blank)
	var closing []string
	if len(rest) > 0 {
		closing = []string{text.Head(rest[len(rest)-1], widest)}
	}
	shown, size := 1, len(all[0])
	for ; shown < len(all) && shown+len(closing) < lines && size+len(all[shown]) < limit; shown++ {
		size += len(all[shown]) + 1
	}
	return strings.Join(append(all[:shown], closing...), "\n")
}
