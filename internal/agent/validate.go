package agent

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// Validate says, with the way out, which of o's settings the agent cannot honour on this machine.
func Validate(o Options) error {
	if o.Permissions == "" {
		o.Permissions = Edits
	}
	if !slices.Contains([]Level{Edits, Auto, Sandbox, All}, o.Permissions) {
		return fmt.Errorf("unknown --permissions %q: use edits, auto, sandbox or all", o.Permissions)
	}
	if !IsCLI(o.Name) {
		return validateCommand(o)
	}
	c, err := lookup(o.Name)
	if err != nil {
		return err
	}
	if len(o.Domains) > 0 && o.Permissions != Sandbox {
		return errors.New("--allow-domain widens the sandbox: add --permissions sandbox, or drop it")
	}
	// Unlike an allow rule, none may be left out.
	if size := jsonSize(o.Deny); size > maxRuleBytes/2 {
		return fmt.Errorf("the deny and ask rules in .claude/settings.json and settings.local.json take %d KB, and %d KB fit; move some to ~/.claude/settings.json", size>>10, maxRuleBytes>>11)
	}
	if c.validate == nil {
		return nil
	}
	return c.validate(o)
}

func validateCommand(o Options) error {
	var flag string
	switch {
	case o.Model != "":
		flag = "--model"
	case len(o.Args) > 0:
		flag = "--agent-arg"
	case o.MaxTurns > 0:
		flag = "--max-turns"
	case o.Permissions != Edits:
		flag = "--permissions " + string(o.Permissions)
	case len(o.Domains) > 0:
		flag = "--allow-domain"
	default:
		return nil
	}
	return fmt.Errorf("%s has no effect on --%s: drop it, put it in the command's own terms, or choose a model with --agent", flag, cmp.Or(o.Name, "agent-cmd"))
}
