package gate

import (
	"github.com/ralph-fanout/ralph-fanout/internal/gate/detect"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/filename"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/finding"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/scope"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/shell"
)

// These names have moved, and go once package run uses the new ones.
type (
	Scope  = scope.Scope
	Scopes = scope.Finder
)

var (
	FromMarkdown = detect.FromMarkdown
	DetectIn     = detect.Gates
	FindProject  = detect.Project
	CheckGlobs   = filename.CheckGlobs
	Signature    = finding.Signature
	ScriptFiles  = shell.ScriptFiles
)
