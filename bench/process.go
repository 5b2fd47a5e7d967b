package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// usage is what a route took. Work inside a server has no process of its own, and leaves cpu and peak zero.
type usage struct {
	elapsed, cpu time.Duration
	peak         int64 // resident bytes
}

// output runs a command to its end. An error includes what it complained of.
func output(cmd *exec.Cmd) (string, error) {
	var complaints strings.Builder
	cmd.Stderr = &complaints
	text, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", filepath.Base(cmd.Path), err, complaints.String())
	}
	return strings.TrimSpace(string(text)), nil
}

// timed runs commands side by side, and adds up what they use. Unless it is set, their output goes nowhere.
func timed(commands ...*exec.Cmd) (u usage, err error) {
	start, complaints := time.Now(), make([]strings.Builder, len(commands))
	for i, cmd := range commands {
		cmd.Stderr = &complaints[i]
		if err := cmd.Start(); err != nil {
			return u, err
		}
	}
	for _, cmd := range commands { // the children have their own ends of a pipe
		if pipe, ok := cmd.Stdout.(*os.File); ok {
			err = errors.Join(err, pipe.Close())
		}
	}
	for i, cmd := range commands {
		if failure := cmd.Wait(); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w\n%s", filepath.Base(cmd.Path), failure, complaints[i].String()))
		}
		u.peak += peakOf(cmd)
		u.cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
	u.elapsed = time.Since(start)
	return u, err
}

func peakOf(ended *exec.Cmd) int64 {
	peak := ended.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	return peak
}

// procNumbers reads a file about a process. A number's index is its field in proc(5), less one. Only Linux has any.
func procNumbers(pid int, file string) (numbers []int64) {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file)) // it may have ended
	if _, rest, hasName := strings.Cut(string(text), ") "); hasName {
		text = []byte("0 0 " + rest)
	}
	for field := range strings.FieldsSeq(string(text)) {
		n, _ := strconv.ParseInt(field, 10, 64) // no text is of interest
		numbers = append(numbers, n)
	}
	return numbers
}

// anonymousOf is the resident bytes that a process has allocated. The rest are
// pages of files, such as the program's, which the system takes back as it likes.
func anonymousOf(pid int) float64 {
	const resident, inFiles = 1, 2
	if pages := procNumbers(pid, "statm"); len(pages) > inFiles {
		return float64((pages[resident] - pages[inFiles]) * int64(os.Getpagesize()))
	}
	return 0
}

// cpuOf is the processor time so far of a running process, and of its children whether they have ended or not.
func cpuOf(pid int) (total time.Duration) {
	const parent, firstTime, lastTime, tick = 3, 13, 16, 10 * time.Millisecond
	entries, _ := os.ReadDir("/proc") // as above
	for _, entry := range entries {
		id, _ := strconv.Atoi(entry.Name())
		if stat := procNumbers(id, "stat"); len(stat) > lastTime && (id == pid || stat[parent] == int64(pid)) {
			for _, ticks := range stat[firstTime : lastTime+1] {
				total += time.Duration(ticks) * tick
			}
		}
	}
	return total
}

// idleShare is the percentage of a core that a process uses once it has settled.
func idleShare(pid int) float64 {
	const settling, watching = 5 * time.Second, 30 * time.Second
	time.Sleep(settling)
	before := cpuOf(pid)
	time.Sleep(watching)
	return 100 * (cpuOf(pid) - before).Seconds() / watching.Seconds()
}
