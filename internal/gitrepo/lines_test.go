package gitrepo

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestLinesMergeAsGitMergesThem(t *testing.T) {
	random, dir, clean := rand.New(rand.NewPCG(1, 2)), t.TempDir(), 0
	const rounds = 150
	for range rounds {
		texts := map[string]string{}
		for line := range 12 {
			same := fmt.Sprintln("line", line)
			texts["base"] += same
			for _, side := range []string{"ours", "theirs"} {
				other := fmt.Sprintln("new", line, random.IntN(2))
				texts[side] += []string{"", other, other + same, same}[min(random.IntN(24), 3)]
			}
		}
		for name, text := range texts {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		command := exec.Command("git", "merge-file", "--stdout", "ours", "base", "theirs")
		command.Dir = dir
		want, conflict := command.Output()
		got, isClean := mergeLines(texts["base"], texts["ours"], texts["theirs"])
		if isClean != (conflict == nil) || isClean && got != string(want) {
			t.Fatalf("%q gave %q, and with git %q, %v", texts, got, want, conflict)
		} else if isClean {
			clean++
		}
	}
	if clean == 0 || clean == rounds {
		t.Errorf("%d merges were clean", clean)
	}
}
