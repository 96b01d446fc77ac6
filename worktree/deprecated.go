package worktree

import "context"

// Deprecated: Use Manual.
type Desk = Manual

// Deprecated: Use ManualEdits.
type DeskWork = ManualEdits

// Deprecated: Use FindManual.
func DeskAt(dir string) (Manual, bool) { return FindManual(dir) }

// Deprecated: Use ListManual.
func (p *Pool) Desks(run string) []Manual { return p.ListManual(run) }

// Deprecated: Use SetManual.
func (p *Pool) SetDesk(ctx context.Context, m Manual, label, work string) (Manual, error) {
	return p.SetManual(ctx, m, label, work)
}

// Deprecated: Use ReadManual.
func (p *Pool) ReadDesk(ctx context.Context, m Manual, tip string) (ManualEdits, error) {
	return p.ReadManual(ctx, m, tip)
}

// Deprecated: Use RemoveManual.
func (p *Pool) RemoveDesk(m Manual) error { return p.RemoveManual(m) }
