package mockmodel

import (
	"fmt"
	"os"
	"path/filepath"
)

// opencodePath is where opencode finds the Anthropic API, with its own names for the tools.
const opencodePath = "/opencode"

const codexConfig = `check_for_update_on_startup = false
model_provider = "mock"
analytics.enabled = false
feedback.enabled = false

# The built-in provider would try WebSockets first.
[model_providers.mock]
name = "mock"
base_url = "%s/v1"
wire_api = "responses"
env_key = "MOCK_KEY"
request_max_retries = 1
stream_max_retries = 1
`

const geminiSettings = `{
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
  "privacy": {"usageStatisticsEnabled": false},
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "model": {"name": "gemini-2.5-pro"}
}`

const opencodeConfig = `{"share":"disabled","model":"anthropic/claude-sonnet-4-5","provider":{"anthropic":{"options":{"baseURL":"%s/v1"}}}}`

// Setup points the named CLI at the server and at nothing else. It writes the
// CLI's settings under home, a throw-away folder, and returns the variables to
// use in a cleared environment, HOME among them. Several CLIs can share a home.
//
// Say, Bash, Write, Fail, BadKey and Hang work with every CLI, and UsageLimit
// with codex and gemini too.
func (s *Server) Setup(cli, home string) ([]string, error) {
	env := []string{"HOME=" + home}
	switch cli {
	case "claude":
		return append(env, s.ClaudeEnv()...), nil
	case "codex":
		return append(env, "MOCK_KEY=dummy-key"),
			writeFile(filepath.Join(home, ".codex", "config.toml"), fmt.Sprintf(codexConfig, s.URL()))
	case "gemini":
		return append(env, "GEMINI_API_KEY=dummy-key", "GOOGLE_GEMINI_BASE_URL="+s.URL()),
			writeFile(filepath.Join(home, ".gemini", "settings.json"), geminiSettings)
	case "opencode":
		return append(env,
			"ANTHROPIC_API_KEY=dummy-key", "OPENCODE_CONFIG_CONTENT="+fmt.Sprintf(opencodeConfig, s.URL()+opencodePath),
			"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1",
			"OPENCODE_DISABLE_LSP_DOWNLOAD=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1",
			"npm_config_offline=true", // It installs a package in the background.
		), nil
	}
	return nil, fmt.Errorf("no mock for %q: use claude, codex, gemini or opencode", cli)
}

func writeFile(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o600)
}

func (s Step) forOpencode() Step {
	switch s.Tool {
	case "Bash":
		s.Tool, s.Input = "bash", map[string]string{"command": s.Input["command"], "description": "run"}
	case "Write":
		s.Tool, s.Input = "write", map[string]string{"filePath": s.Input["file_path"], "content": s.Input["content"]}
	}
	return s
}
