package worker

import (
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/finding"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// maxFindingsBytes bounds a unit's findings in its prompt.
const maxFindingsBytes = 24 << 10

// burndown returns the ratchet whose findings the unit is to remove, or nil.
func (c Checks) burndown() *Ratchet {
	if i := slices.IndexFunc(c.Ratchets, func(r Ratchet) bool { return len(r.Clean) > 0 }); i >= 0 {
		return &c.Ratchets[i]
	}
	return nil
}

// ownFindings are those that the unit is to remove, as its base has them.
func (a *attempt) ownFindings() []finding.Finding {
	r := a.request.Checks.burndown()
	if r == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(a.baseFindings(r.Command)), func(f finding.Finding) bool { return !slices.Contains(r.Clean, f.File) })
}

// findingsSection tells the agent of a burn-down what to fix, and which new findings are its own.
func (a *attempt) findingsSection() string {
	r, findings := a.request.Checks.burndown(), a.ownFindings()
	if r == nil {
		return ""
	}
	var s strings.Builder
	s.WriteString("\n## Findings to fix\n\nYour unit is done when this command, run in the current folder, reports nothing in " + text.List(r.Clean) + ":\n\n" + text.Fenced("sh", r.Command))
	if s.WriteString("\nIt reports " + text.Count(len(findings), "finding") + " there"); a.work != a.request.Base {
		s.WriteString(" without the earlier edits, which may have fixed or moved some")
	}
	if len(findings) == 0 {
		s.WriteString(".\n")
	} else {
		s.WriteString(":\n\n" + text.Fenced("", finding.Render(findings, maxFindingsBytes)))
	}
	s.WriteString("\n- Where a finding's cause is in another file, you may fix it there. Other files' findings are otherwise not your task.\n")
	if len(r.Tolerated) == 0 {
		s.WriteString("- If your fix raises new findings in any other file, they are yours to fix too.\n")
	} else {
		s.WriteString("- Your fix may raise new findings in other files. Leave those in a file that you have not changed and that still has an agent to come: " +
			text.List(r.Tolerated) + ". New findings in any other file are yours to fix.\n")
	}
	s.WriteString("- Add no comment or attribute that suppresses a finding, do not change the tool's settings, and remove no source file.\n")
	return s.String()
}
