package cli

import "github.com/spf13/cobra"

// Commands gives the tree of commands, to describe it.
func Commands() *cobra.Command { return new(app).commands() }

func (a *app) commands() *cobra.Command {
	root := a.dashboardCommand()
	root.PersistentFlags().StringVar(&a.options.Config, "config", "", "settings file, in place of the project's perflab.yaml")
	root.AddGroup(&cobra.Group{ID: "test", Title: "Test"}, &cobra.Group{ID: "explain", Title: "Explain"}, &cobra.Group{ID: "results", Title: "Results"}, &cobra.Group{ID: "serve", Title: "Serve"})
	root.AddCommand(
		a.runCommand(), a.compareCommand(), a.diagnoseCommand(), a.capacityCommand(), a.rerunCommand(), a.importCommand(), a.schemaCommand(),
		a.logsCommand(), a.profileCommand(), a.askCommand(),
		a.listCommand(), a.showCommand(), a.stopCommand(), a.reportCommand(), a.baselineCommand(), a.renameCommand(), a.removeCommand(), a.pruneCommand(),
		a.serveCommand(), a.mcpCommand(), a.workerCommand(), a.connectCommand(), a.evalCommand(), a.demoCommand(),
	)
	a.completeIDs(root)
	return root
}
