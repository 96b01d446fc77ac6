package agent

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// A claudeCloud is a provider that claude can use in place of Anthropic's API.
type claudeCloud struct{ variable, name, logIn string }

var claudeClouds = []claudeCloud{
	{"CLAUDE_CODE_USE_BEDROCK", "Amazon Bedrock", "renew the AWS credentials (`aws sso login`, or new keys), and see that they may invoke the model in Bedrock"},
	{"CLAUDE_CODE_USE_VERTEX", "Google Vertex AI", vertexLogIn},
	{"CLAUDE_CODE_USE_FOUNDRY", "Microsoft Foundry", "run `az login`, or check ANTHROPIC_FOUNDRY_API_KEY"},
}

const vertexLogIn = "run `gcloud auth application-default login`, and see that the project may use the model in Vertex AI"

// A claudeAccount is what decides whom claude charges.
type claudeAccount struct {
	// env has the variables of its settings, which beat those of the environment.
	env map[string]claudeVariable
	// keyHelper is the file that names a command which prints a key.
	keyHelper string
}

type claudeVariable struct{ value, file string }

// readClaudeAccount reads the settings that claude would in a worktree of the project at root.
func readClaudeAccount(root string) claudeAccount {
	account := claudeAccount{env: map[string]claudeVariable{}}
	// It takes the local file from the main checkout. Only the managed one, which is last, beats that.
	files := claudeFiles(root)
	for _, path := range slices.Insert(files, len(files)-1, filepath.Join(root, ".claude", "settings.local.json")) {
		var settings struct {
			Env       map[string]any `json:"env"` // strings, numbers or booleans
			KeyHelper string         `json:"apiKeyHelper"`
		}
		if readSettings(path, &settings) != nil {
			continue // claude passes over it too.
		}
		for name, value := range settings.Env {
			account.env[name] = claudeVariable{fmt.Sprint(value), path}
		}
		if settings.KeyHelper != "" {
			account.keyHelper = path
		}
	}
	return account
}

// source names a variable and the file that sets it, if any. It is "" for one that is off.
func (c claudeAccount) source(name string) string {
	v, inSettings := c.env[name]
	if !inSettings {
		v.value = os.Getenv(name)
	}
	switch {
	case slices.Contains([]string{"", "0", "false", "no", "off"}, strings.ToLower(v.value)):
		return ""
	case inSettings:
		return name + ", set in " + text.Name(v.file)
	}
	return name
}

func (c claudeAccount) cloud() (claudeCloud, bool) {
	for _, cloud := range claudeClouds {
		if c.source(cloud.variable) != "" {
			return cloud, true
		}
	}
	return claudeCloud{}, false
}

// claudePayer follows claude's own order of precedence.
func claudePayer(root string) string {
	const beats = ", which beats any subscription; unset it to use one"
	account := readClaudeAccount(root)
	if cloud, ok := account.cloud(); ok {
		return "your " + cloud.name + " account (" + account.source(cloud.variable) + ")"
	}
	switch token, key, login := account.source("ANTHROPIC_AUTH_TOKEN"), account.source("ANTHROPIC_API_KEY"), account.source("CLAUDE_CODE_OAUTH_TOKEN"); {
	case token != "":
		return "the token in " + token + beats
	case key != "":
		return "the API key in " + key + beats
	case account.keyHelper != "":
		return "the API key from apiKeyHelper in " + text.Name(account.keyHelper) + beats
	case login != "":
		return "the subscription in " + login
	}
	return "the account that claude is logged in to (see `claude auth status`)"
}

// logIn is the remedy for credentials that were turned down.
func (c *claude) logIn() string {
	root := c.Dir
	if repo, err := git.Open(context.Background(), c.Dir); err == nil {
		root = filepath.Dir(repo.CommonDir)
		repo.Close()
	}
	cloud, _ := readClaudeAccount(root).cloud()
	return cmp.Or(cloud.logIn, claudeLogIn)
}
