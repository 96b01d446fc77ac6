package web

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/secret"
)

// readPatch returns a commit's diff as the page shows it, or says why it cannot.
func readPatch(ctx context.Context, o Options, commit string, limit int, command string) string {
	if commit == "" {
		return ""
	}
	patch, err := o.Repo.Patch(ctx, commit)
	if err != nil {
		return fmt.Sprintf("[… the diff cannot be read: %s …]", secret.Mask(text.Line(err.Error())))
	}
	if strings.HasSuffix(patch, "\r") {
		patch += "\n" // git's last newline has been trimmed
	}
	return cleanPatch(cutPatch(secret.Mask(patch), limit, command))
}

// cleanPatch is text.Clean but for carriage returns: the page tells of changed line
// ends, and one inside a line must not begin another.
func cleanPatch(patch string) string {
	parts := strings.Split(patch, "\r\n")
	for i, part := range parts {
		parts[i] = text.Clean(strings.ReplaceAll(part, "\r", "␍"))
	}
	return strings.Join(parts, "\r\n")
}

// cutPatch keeps about limit bytes of a patch. The largest files give way first, and
// each keeps its header. The last line names the command that shows the rest.
func cutPatch(patch string, limit int, command string) string {
	if len(patch) <= limit {
		return patch
	}
	const next = "\ndiff --git "
	files := strings.Split(patch, next)
	share, omitted := fairShare(files, limit), 0
	for i, file := range files {
		header := strings.Index(file, "\n@@ ")
		if len(file) <= share || header < 0 {
			continue
		}
		end := max(header, strings.LastIndexByte(file[:share], '\n'))
		omitted += len(file) - end
		files[i] = file[:end] + "\n[… the rest of this file is left out …]"
	}
	if omitted == 0 {
		return patch
	}
	return fmt.Sprintf("%s\n[… in all, %d bytes left out; see %s …]", strings.TrimSuffix(strings.Join(files, next), "\n"), omitted, command)
}

// fairShare is the most that each part may keep, if all together may keep limit bytes.
func fairShare(parts []string, limit int) int {
	for i, part := range slices.SortedFunc(slices.Values(parts), func(a, b string) int { return len(a) - len(b) }) {
		if share := limit / (len(parts) - i); len(part) > share {
			return share
		}
		limit -= len(part)
	}
	return len(slices.MaxFunc(parts, func(a, b string) int { return len(a) - len(b) }))
}
