// Package ralph reads and writes the files that a Ralph loop keeps in the user's checkout.
package ralph

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/proc/crashpoint"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// ProgressName is the name of the progress log.
const ProgressName = "progress.txt"

const entryEnd = "\n---\n"

// An Entry is one unit's section of the progress log.
type Entry struct {
	Time time.Time
	Unit string
	// Bullets are one line each.
	Bullets []string
	// Output is a command's, and is indented so that it cannot pass for an entry.
	Output string
	// Notes are for people, and Learnings for later agents.
	Notes, Learnings []string
}

func (e Entry) heading() string {
	return fmt.Sprintf("## %s - %s", e.Time.Local().Format(time.DateTime), text.Name(e.Unit))
}

func (e Entry) String() string {
	lines := []string{e.heading()}
	for _, bullet := range e.Bullets {
		lines = append(lines, "- "+strings.ReplaceAll(text.Clean(bullet), "\n", " "))
	}
	for _, note := range e.Notes {
		lines = append(lines, "- NOTE: "+text.Line(note))
	}
	if e.Output != "" {
		lines = append(lines, "- Output:", text.Indent(text.Clean(e.Output), "    | "))
	}
	if len(e.Learnings) > 0 {
		lines = append(lines, "- **Learnings for future iterations:**")
	}
	for _, learning := range e.Learnings {
		lines = append(lines, "  - "+text.Line(learning))
	}
	return strings.Join(lines, "\n") + entryEnd
}

func header(started time.Time) string {
	return "# Ralph Progress Log\nStarted: " + started.Format(time.UnixDate) + "\n---\n"
}

// Append adds entries to the progress log at path, which it starts if need be.
func Append(path string, entries []Entry) error {
	if len(entries) == 0 {
		return nil
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	var add strings.Builder
	last := make([]byte, 1)
	if info.Size() == 0 {
		add.WriteString(header(entries[0].Time.Local()))
	} else if _, err := file.ReadAt(last, info.Size()-1); err != nil || last[0] != '\n' {
		add.WriteByte('\n')
	}
	for _, e := range entries {
		add.WriteString("\n" + e.String())
	}
	crashpoint.At(crashpoint.File)
	defer crashpoint.At(crashpoint.File)
	if _, err := file.WriteString(add.String()); err != nil {
		return err
	}
	return file.Close()
}

// Missing returns those of entries that the progress log at path does not hold.
func Missing(path string, entries []Entry) ([]Entry, error) {
	content, err := readLog(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	// One unit can fail and land within a second, so the first bullet counts too.
	present, previous := map[string]bool{}, ""
	for line := range strings.SplitSeq(content, "\n") {
		if strings.HasPrefix(previous, "## ") {
			present[previous+"\n"+line] = true
		}
		previous = line
	}
	var missing []Entry
	for _, e := range entries {
		if lines := strings.SplitN(e.String(), "\n", 3); !present[lines[0]+"\n"+lines[1]] {
			missing = append(missing, e)
		}
	}
	return missing, nil
}
