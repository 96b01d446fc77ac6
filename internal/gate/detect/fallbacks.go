package detect

import (
	"encoding/json"
	"regexp"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/shell"
)

func mavenGates(_ string, in folder) ([]string, error) {
	if in.read.has("mvnw") {
		return []string{"./mvnw test -B"}, nil
	}
	return []string{"mvn test -B"}, nil
}

// A daemon would end with the gate that started it, in the middle of another worktree's build.
func gradleGates(_ string, in folder) ([]string, error) {
	if in.read.has("gradlew") {
		return []string{"./gradlew test --no-daemon"}, nil
	}
	return []string{"gradle test --no-daemon"}, nil
}

var (
	mentionsRSpec = regexp.MustCompile(`(?m)^[^#\n]*\brspec\b`)
	rakeTestTask  = regexp.MustCompile(`(?m)^[^#\n]*(\bTestTask\b|\btask[ (]+(:test\b|["']test["']|test:))`)
)

func bundlerGates(content string, in folder) ([]string, error) {
	rakefile, _ := in.read("Rakefile") // often absent
	switch {
	case in.read.has(".rspec", "spec/spec_helper.rb"), mentionsRSpec.MatchString(content):
		return []string{"bundle exec rspec"}, nil
	case in.read.has("bin/rails") && in.read.has("test/test_helper.rb"):
		return []string{"bundle exec rails test"}, nil
	case rakeTestTask.Match(rakefile):
		return []string{"bundle exec rake test"}, nil
	}
	return nil, nil
}

func composerGates(content string, in folder) ([]string, error) {
	// PHP writes an empty object as [].
	var manifest struct {
		Scripts    any
		RequireDev any `json:"require-dev"`
	}
	if err := json.Unmarshal([]byte(content), &manifest); err != nil {
		return nil, err
	}
	scripts, _ := manifest.Scripts.(map[string]any)
	tools, _ := manifest.RequireDev.(map[string]any)
	switch {
	case scripts["test"] != nil:
		return []string{"composer test"}, nil
	case tools["pestphp/pest"] != nil:
		return []string{"vendor/bin/pest"}, nil
	case in.read.has("phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"):
		// It finds a phpunit that is installed for the project, or else for the machine.
		return []string{"composer exec phpunit"}, nil
	}
	return nil, nil
}

func makeGates(content string, in folder) ([]string, error) {
	m := shell.ParseMakefile(content, func(included string) []string {
		data, _ := in.read(included) // make may generate it
		return []string{string(data)}
	})
	if m.Has("test") {
		return []string{"make test"}, nil
	}
	return nil, nil
}
