package jvm

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

//go:embed agent/*.java
var agentSource embed.FS

const (
	manifest = "Manifest-Version: 1.0\nPremain-Class: perflab.Agent\nAgent-Class: perflab.Agent\nCan-Retransform-Classes: true\n"
	// oldestJava is the release that the agent is compiled for, so that one jar serves every JVM.
	oldestJava = "11"
)

// agentJar gives the path of the JDBC agent under dir, and builds it if it is not there. Home is that of the JVM, if known.
func agentJar(ctx context.Context, dir, home string) (string, error) {
	if strings.ContainsAny(dir, "="+string(os.PathListSeparator)) {
		return "", errors.New("the JVM cannot load an agent from a folder with = or " + string(os.PathListSeparator) + " in its path")
	}
	sources, err := fs.Glob(agentSource, "agent/*.java")
	if err != nil {
		return "", err
	}
	content := []byte(manifest + oldestJava)
	for _, name := range sources {
		text, err := agentSource.ReadFile(name)
		if err != nil {
			return "", err
		}
		content = append(content, text...)
	}
	hash := sha256.Sum256(content)
	jar := filepath.Join(dir, fmt.Sprintf("perflab-agent-%x.jar", hash[:6]))
	if _, err := os.Stat(jar); err == nil {
		return jar, nil
	}
	return jar, buildAgent(ctx, jar, home, sources)
}

func buildAgent(ctx context.Context, jar, home string, sources []string) error {
	javac, err := findTool("javac", home)
	if err != nil {
		return err
	}
	work, err := os.MkdirTemp(filepath.Dir(jar), "build-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(work) }()
	classes := filepath.Join(work, "classes")
	if err := errors.Join(os.CopyFS(work, agentSource), os.Mkdir(classes, 0o700)); err != nil {
		return err
	}
	// Inline concatenation keeps method handles from being set up in the middle of loading a class.
	options := []string{"--release", oldestJava, "-nowarn", "-proc:none", "-XDstringConcat=inline", "-d", "classes"}
	if _, err := javac.run(ctx, toolPatience, work, append(options, sources...)...); err != nil {
		return err
	}
	packed, err := pack(os.DirFS(classes))
	if err != nil {
		return err
	}
	// Another process finds the whole jar or none.
	built := filepath.Join(work, "agent.jar")
	if err := os.WriteFile(built, packed, 0o600); err != nil {
		return err
	}
	return os.Rename(built, jar)
}

func pack(classes fs.FS) ([]byte, error) {
	var packed bytes.Buffer
	jar := zip.NewWriter(&packed)
	entry, err := jar.Create("META-INF/MANIFEST.MF")
	if err != nil {
		return nil, err
	}
	_, err = entry.Write([]byte(manifest))
	err = errors.Join(err, jar.AddFS(classes), jar.Close())
	return packed.Bytes(), err
}
