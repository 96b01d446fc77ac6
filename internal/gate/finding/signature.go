package finding

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

const (
	duration = `(?:\d+(?:[.,]\d+)? ?(?:[nµμum]?s|secs?|(?:milli)?seconds?|min(?:ute)?s?|m|h))+\b`
	pathChar = `[^\s"'():,=]`
)

// A mask replaces what its pattern matches.
type mask struct {
	pattern *regexp.Regexp
	with    string
}

func masked(s string, masks []mask) string {
	for _, m := range masks {
		s = m.pattern.ReplaceAllString(s, m.with)
	}
	return s
}

// unique is what no two runs share. Order matters: a worktree may be in the
// temporary folder, and the file named in it must stay.
var unique = []mask{
	{regexp.MustCompile(pathChar + `*/(?:work|merge|spare)-\d+\b`), ""},
	{regexp.MustCompile(`(^|[\s"'(=,]|file://)(?:/private)?(?:/tmp|/var/tmp|/var/folders|` +
		regexp.QuoteMeta(strings.ToValidUTF8(filepath.Clean(os.TempDir()), "")) + `)/` + pathChar + `*`), "$1"},
	{regexp.MustCompile(`\d{4}[-/]\d\d[-/]\d\d[T ]\d\d[:_]\d\d[:_]\d\d(?:[.,_]\d+)?(?:Z|[+-]\d\d:?\d\d)?`), ""},
	{regexp.MustCompile(`(localhost|127\.0\.0\.1|\[::1?\]):\d+`), "$1"},
	// A shorter number is more likely a value that a test compared.
	{regexp.MustCompile(`\b0x[0-9a-fA-F]{6,}\b|\+0x[0-9a-f]+`), ""},
	{regexp.MustCompile(`(?i)\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b`), ""},
}

// noise is what else differs between two runs of the same failure.
var noise = []mask{
	{regexp.MustCompile(`(^|[\s\[(])\d\d?:\d\d(?::\d\d(?:\.\d+)?|\.\d{3})\b`), "$1"},
	// Some runners print a time only for a slow test, or an estimate only with a warm cache.
	{regexp.MustCompile(`\(` + duration + `\)|\[` + duration + `\]|(?:, estimated )?\b` + duration + `|\(cached\)`), ""},
	{regexp.MustCompile(`(?i)\b(duration_ms|goroutine|pid|seed|node:)[ :=]*\d[\d.]*`), "$1"},
	{regexp.MustCompile(`(thread '[^']*') \(\d+\)`), "$1"},
	// Rules are padded to a width, so their length follows the time printed in them.
	{regexp.MustCompile(`={4,}|-{4,}`), "=="},
}

// Signature returns a short hash that two outputs share when they report the
// same failure. Times, temporary paths, the worktree's folder, addresses and
// the order of lines don't count; counts, names and line numbers do.
func Signature(output string) string {
	output = masked(masked(text.Clean(output), unique), noise)
	var lines []string
	for line := range strings.Lines(output) {
		if words := strings.Fields(line); len(words) > 0 {
			lines = append(lines, strings.Join(words, " "))
		}
	}
	// Parallel tests finish in any order.
	slices.Sort(lines)
	sum := sha256.Sum256([]byte(strings.Join(lines, "\n")))
	return hex.EncodeToString(sum[:6])
}
