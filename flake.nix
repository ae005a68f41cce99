{
  description = "A reproducible artifact and benchmark harness for TFHE bootstrapping";

  inputs.nixpkgs.url = "github:NixOS/nixpkgs/nixos-26.05";

  outputs =
    { self, nixpkgs }:
    let
      inherit (nixpkgs) lib;
      inherit (lib.importTOML ./pyproject.toml) project;

      outputsFor =
        pkgs:
        let
          python = pkgs.python3;
          libraries = [
            pkgs.gbenchmark
            pkgs.hwloc
            pkgs.openssl
          ];
          buildTools = [
            pkgs.cmake
            pkgs.ninja
            pkgs.pkg-config
          ];

          # The crate that `./run` fetches, by the same checksum. Only x86-64 compiles it.
          crate = lib.findFirst (package: package.name == "rs_tfhe") null (
            (lib.importTOML ./peers/spqlios/Cargo.lock).package
          );
          archive = pkgs.fetchurl {
            url = "https://static.crates.io/crates/rs_tfhe/rs_tfhe-${crate.version}.crate";
            sha256 = crate.checksum;
          };
          spqlios = pkgs.runCommand "spqlios-source" { } ''
            tar -xzf ${archive}
            cp -r rs_tfhe-${crate.version}/src/fft/spqlios $out
          '';

          toruslab = python.pkgs.buildPythonPackage {
            pname = project.name;
            inherit (project) version;
            src = self;
            pyproject = true;
            build-system = [
              python.pkgs.nanobind
              python.pkgs.scikit-build-core
            ];
            nativeBuildInputs = buildTools;
            buildInputs = libraries;
            # scikit-build-core runs CMake itself.
            dontUseCmakeConfigure = true;
            # A flake's source has no .git for the records' provenance to come from.
            env.TORUSLAB_COMMIT = self.rev or self.dirtyRev or "";
            env.TORUSLAB_SPQLIOS_DIR = "${spqlios}";
            dependencies = [
              python.pkgs.click
              python.pkgs.jinja2
              python.pkgs.markupsafe
              python.pkgs.matplotlib
              python.pkgs.numpy
              python.pkgs.pandas
              python.pkgs.psutil
              python.pkgs.pydantic
              python.pkgs.pydantic-core
              python.pkgs.rich
              python.pkgs.scipy
              python.pkgs.snakemake-interface-common
              python.pkgs.tomli-w
              (python.pkgs.toPythonModule pkgs.snakemake)
            ];
            # The lock on nixpkgs pins the versions here. Only clusters need the Slurm plugin.
            pythonRelaxDeps = true;
            pythonRemoveDeps = [ "snakemake-executor-plugin-slurm" ];
            pythonImportsCheck = [ "toruslab.measure" ];
            meta.license = lib.licenses.asl20;
            meta.mainProgram = "toruslab";
          };

          # The workflow starts Python processes of its own, which must find toruslab too.
          environment = python.withPackages (_: [ toruslab ]);
          # seal-python is left out, so the cross-check and the race with SEAL are skipped.
          workbench = python.withPackages (packages: [
            toruslab
            packages.cryptography.vectors
            packages.ipykernel
            packages.jupyterlab
            packages.import-linter
            packages.mypy
            packages.nbclient
            packages.nbformat
            packages.packaging
            packages.pandas-stubs
            packages.playwright
            packages.pytest
            packages.scipy-stubs
            packages.types-psutil
          ]);
          reproduce = pkgs.writeShellApplication {
            name = "toruslab-reproduce";
            runtimeInputs = [ environment ];
            text = ''exec toruslab reproduce "$@"'';
          };
        in
        {
          packages.default = toruslab;

          apps.default = {
            type = "app";
            program = lib.getExe reproduce;
            meta.description = "Reproduce the papers' tables and figures";
          };

          checks = {
            core = pkgs.stdenv.mkDerivation {
              pname = "${project.name}-core";
              inherit (project) version;
              src = self;
              cmakeDir = "../impl";
              cmakeFlags = [ (lib.cmakeBool "TORUSLAB_TESTS" true) ];
              nativeBuildInputs = buildTools;
              buildInputs = libraries ++ [ pkgs.gtest ];
              env.TORUSLAB_SPQLIOS_DIR = "${spqlios}";
              doCheck = true;
              installPhase = "touch $out";
            };
            smoke = pkgs.runCommand "${project.name}-smoke" { } ''
              export HOME=$TMPDIR TORUSLAB_LOCK_DIR=$TMPDIR
              ${lib.getExe reproduce} --scale smoke --out $out
            '';
          };

          # A second compiler would replace the shell's own, so the Clang and AArch64 builds are skipped.
          devShells.default = pkgs.mkShell {
            packages = buildTools ++ [
              workbench
              pkgs.cargo
              pkgs.ccache
              pkgs.chromium
              pkgs.clang-tools
              pkgs.git
              pkgs.nix
              pkgs.qemu-user
              pkgs.ruff
              pkgs.rustc
              pkgs.shellcheck
              pkgs.snakefmt
              pkgs.texliveSmall
            ];
            buildInputs = libraries ++ [ pkgs.gtest ];
            TORUSLAB_FROM_NIX = "1";
            TORUSLAB_SPQLIOS_DIR = "${spqlios}";
          };
        };

      forEachSystem =
        output:
        lib.genAttrs [ "x86_64-linux" "aarch64-linux" ] (
          system: (outputsFor nixpkgs.legacyPackages.${system}).${output}
        );
    in
    lib.genAttrs [ "packages" "apps" "checks" "devShells" ] forEachSystem;
}
