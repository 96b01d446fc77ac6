package worker

import (
	"bytes"
	"context"
	"strings"
)

// lineEndSample is how much of a file's start tells its line ends.
const lineEndSample = 64 << 10

// noteLineEnds records the files whose line ends the work has changed throughout.
func (a *attempt) noteLineEnds(ctx context.Context) error {
	for _, c := range a.changes {
		if c.OID == c.OldOID || !strings.HasPrefix(c.Mode, "100") || !strings.HasPrefix(c.OldMode, "100") {
			continue
		}
		old, _, err := a.repo.ReadStart(ctx, c.OldOID, lineEndSample)
		if err != nil {
			return err
		}
		now, _, err := a.repo.ReadStart(ctx, c.OID, lineEndSample)
		if err != nil {
			return err
		}
		if from, to := lineEnds(old), lineEnds(now); from != "" && to != "" && from != to {
			if a.result.LineEnds == nil {
				a.result.LineEnds = map[string]string{}
			}
			a.result.LineEnds[c.Path] = to
		}
	}
	return nil
}

// lineEnds returns "LF" or "CRLF" if nine in ten of a text's lines end so, and otherwise "".
func lineEnds(content []byte) string {
	lines, crlf := bytes.Count(content, []byte("\n")), bytes.Count(content, []byte("\r\n"))
	switch {
	case lines == 0 || bytes.IndexByte(content, 0) >= 0:
		return ""
	case 10*crlf >= 9*lines:
		return "CRLF"
	case 10*crlf <= lines:
		return "LF"
	}
	return ""
}
