"""The editor of SOURCE_OPTIONS, in Processing's own dialogs."""

import ast
import gc
import shlex
import subprocess

import pandas as pd
import pytest
from cases import Town
from desktop import Desktop
from gis import read_table
from installed import Installed
from qgis.core import (
    QgsApplication,
    QgsProcessingContext,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelParameter,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterVectorLayer,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.core import QgsProcessingModelChildParameterSource as From
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QComboBox, QDialog, QLineEdit, QPushButton, QToolButton


@pytest.fixture(scope="module")
def town(run, tmp_path_factory):
    return Town(tmp_path_factory.mktemp("town"), run)


class Screen:
    """A project whose layers are not named as their files are."""

    def __init__(self, town):
        self.desktop, self.dialogs, self.town = Desktop(), [], town
        add = self.desktop.project.addMapLayer
        self.roads = add(QgsVectorLayer(town.roads, "Main streets, 2019"))
        self.shops = add(QgsVectorLayer(town.shops, "<b>Shops</b>"))
        self.dem = add(QgsRasterLayer(town.dem, "Height"))
        self.context = QgsProcessingContext()
        self.context.setProject(self.desktop.project)

    def show(self, dialog):
        self.dialogs.append(dialog)
        dialog.show()
        QTest.qWait(1)
        return dialog

    def toolbox(self, tool="samplepredictors", **parameters):
        from processing.gui.AlgorithmDialog import AlgorithmDialog

        dialog = AlgorithmDialog(algorithm(tool), parent=self.desktop)
        dialog.setParameters(parameters)
        return self.show(dialog)

    def choose(self, wrapper, *layers):
        wrapper.setParameterValue([layer.id() for layer in layers], self.context)

    def step(self, model):
        from processing.modeler.ModelerParametersDialog import ModelerParametersDialog

        return self.show(ModelerParametersDialog(algorithm("samplepredictors"), model, "sample"))


@pytest.fixture
def screen(town):
    screen = Screen(town)
    yield screen
    for dialog in screen.dialogs:
        sip.delete(dialog)
    screen.dialogs.clear()
    screen.context.temporaryLayerStore().removeAllMapLayers()  # while QGIS is still there
    gc.collect()
    screen.desktop.quit()


def algorithm(name):
    return QgsApplication.processingRegistry().createAlgorithmById(f"airshed:{name}")


def cells(parent, kind, name):
    QTest.qWait(1)
    return [widget for widget in parent.findChildren(kind, name) if widget.isVisibleTo(parent)]


def pick(parent, name, row, text):
    box = cells(parent, QComboBox, name)[row]
    assert box.isEditable() or box.findText(text) >= 0
    box.setCurrentText(text)


def texts(parent, name):
    return [box.currentText() for box in cells(parent, QComboBox, name)]


def wrapper(dialog, name):
    return dialog.mainWidget().wrappers[name]


def options(dialog):
    return wrapper(dialog, "SOURCE_OPTIONS").parameterValue()


def test_each_layer_gets_a_row_whose_settings_stay_with_it(screen):
    dialog = screen.toolbox()
    assert options(dialog) is None and not texts(dialog, "weight")
    screen.choose(wrapper(dialog, "SOURCES"), screen.roads, screen.shops, screen.dem)
    shops = cells(dialog, QComboBox, "classes")[1]
    assert [shops.itemText(n) for n in range(shops.count())] == ["none", "kind", "size"]
    pick(dialog, "weight", 0, "traffic")
    pick(dialog, "classes", 1, "kind")
    pick(dialog, "sign", 2, "lowers")
    QTest.keyClicks(cells(dialog, QLineEdit, "label")[0], "cars, vans")
    roads, shops = ["cars vans", "traffic", "", ""], ["", "", "kind", ""]
    assert options(dialog) == [1, *roads, 2, *shops, 3, "", "", "", "-"]
    screen.choose(wrapper(dialog, "SOURCES"), screen.shops, screen.roads)
    assert options(dialog) == [1, *shops, 2, *roads]
    QTest.mouseClick(cells(dialog, QToolButton, "add")[1], Qt.MouseButton.LeftButton)
    assert options(dialog) == [1, *shops, 2, *roads, 2, "", "", "", ""]
    QTest.mouseClick(cells(dialog, QToolButton, "remove")[0], Qt.MouseButton.LeftButton)
    assert options(dialog) == [1, *shops, 2, *roads]


def test_a_file_is_opened_once_however_often_the_layers_change(screen, monkeypatch):
    from airshed.ui.sources.chosen import chosen_layer

    opened, dialog = [], screen.toolbox()
    monkeypatch.setattr(
        "airshed.ui.sources.wrapper.chosen_layer",
        lambda value, model: opened.append(value) or chosen_layer(value, model),
    )
    files = [screen.town.classed, screen.town.counts, screen.town.zones]
    for count in (1, 2, 3):
        wrapper(dialog, "SOURCES").setParameterValue(files[:count], screen.context)
    pick(dialog, "weight", 1, "aadt")
    assert (opened, options(dialog)) == (files, [2, "", "aadt", "", ""])


def test_the_next_tool_remembers_but_a_rerun_from_the_history_does_not(screen):
    first = screen.toolbox(SOURCES=[screen.roads.id()])
    pick(first, "weight", 0, "traffic")
    second = screen.toolbox("blendfit")
    screen.choose(wrapper(second, "SOURCES"), screen.dem, screen.roads)
    assert options(second) == [2, "", "traffic", "", ""]
    assert options(screen.toolbox(SOURCES=[screen.roads.id()], SOURCE_OPTIONS=None)) is None


def test_a_table_from_a_script_is_shown_and_nothing_in_it_is_lost(screen):
    table = "roads,,TRAFFIC,,+,Height,,,,-,busy,,,,+,2,,old,,,rail,,trains,,"
    given = {"SOURCES": [screen.roads.id(), screen.shops.id()], "PREDICTORS": [screen.dem.id()]}
    given |= {"STATIONS": screen.town.stations, "PREDICTOR_FIELDS": ["busy"]}
    dialog = screen.toolbox("lurfit", **given, SOURCE_OPTIONS=table)
    assert texts(dialog, "weight") == ["traffic", "old (missing)", "automatic", "none", "trains"]
    assert options(dialog)[::5] == [1, 2, 3, "busy", "rail"]


def test_what_the_dialog_logs_and_copies_reruns_with_no_project(run, screen, tmp_path):
    output = tmp_path / "out.gpkg"
    given = {"POINTS": screen.town.homes, "RADII": "400", "OUTPUT": str(output)}
    given |= {"SOURCES": [screen.shops.id(), screen.roads.id()], "PREDICTORS": [screen.dem.id()]}
    dialog = screen.toolbox(**given, SOURCE_OPTIONS=["Main streets, 2019", "", "traffic", "", "+"])
    pick(dialog, "classes", 0, "kind")
    pick(dialog, "sign", 2, "lowers")
    tool, values = dialog.algorithm(), dialog.createProcessingParameters()
    run("samplepredictors", **{**values, "OUTPUT": output})
    first = read_table(output).filter(regex="_400")
    logged = {
        d.name(): d.valueAsPythonString(values[d.name()], screen.context)
        for d in tool.parameterDefinitions()
    }
    python = tool.asPythonCommand(values, screen.context)
    shell, is_whole = tool.asQgisProcessCommand(values, screen.context)
    assert is_whole and len(first.columns) == 6 and "traffic" in first.columns[-1]
    screen.desktop.project.clear()
    environment = Installed(tmp_path).environment
    for again in (
        lambda: run("samplepredictors", **{k: ast.literal_eval(v) for k, v in logged.items()}),
        lambda: run("samplepredictors", **ast.literal_eval(python[python.index("{") : -1])),
        lambda: subprocess.run(shlex.split(shell), env=environment, check=True),
    ):
        output.unlink()
        again()
        found = read_table(output).filter(regex="_400").set_axis(first.columns, axis=1)
        pd.testing.assert_frame_equal(found, first)


def test_each_batch_row_has_its_own_layers_and_another_year_keeps_the_weight(screen, tmp_path):
    from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog

    dialog = screen.show(BatchAlgorithmDialog(algorithm("samplepredictors"), screen.desktop))
    panel = dialog.mainWidget()
    panel.addRow(1)
    QTest.qWait(1)
    layers, editors = (
        [row[panel.parameter_to_column[name]] for row in panel.wrappers]
        for name in ("SOURCES", "SOURCE_OPTIONS")
    )
    screen.choose(layers[0], screen.shops, screen.roads)
    screen.choose(layers[1], screen.roads)
    button = editors[1].wrappedWidget().findChild(QPushButton)
    QTest.mouseClick(button, Qt.MouseButton.LeftButton)
    window = button.findChild(QDialog)
    pick(window, "weight", 0, "traffic")
    window.accept()
    assert [editor.parameterValue() for editor in editors] == [None, [1, "", "traffic", "", ""]]
    assert button.text() == "traffic"
    later = tmp_path / "2030.gpkg"
    later.write_bytes((screen.town.folder / "roads.gpkg").read_bytes())
    layers[1].setParameterValue([str(later)], screen.context)
    assert editors[1].parameterValue() == [1, "", "traffic", "", ""]


def model_with(town, inputs, sources, table=None):
    model = QgsProcessingModelAlgorithm()
    for definition in inputs:
        model.addModelParameter(definition, QgsProcessingModelParameter(definition.name()))
    steps = {
        ("native:centroids", "middles"): {
            "INPUT": [From.fromStaticValue(town.shops)],
        },
        ("airshed:samplepredictors", "sample"): {
            "POINTS": [From.fromStaticValue(town.homes)],
            "SOURCES": sources,
            "SOURCE_OPTIONS": [From.fromStaticValue(table)],
        },
    }
    for (tool, name), parameters in steps.items():
        step = QgsProcessingModelChildAlgorithm(tool)
        step.setChildId(name)
        for parameter, own in parameters.items():
            step.addParameterSources(parameter, own)
        model.addChildAlgorithm(step)
    return model


def test_a_model_step_takes_inputs_and_earlier_outputs_and_runs(screen, town, tmp_path):
    import processing

    streets = QgsProcessingParameterVectorLayer("streets", "Streets", defaultValue=town.roads)
    sources = [From.fromModelParameter("streets"), From.fromChildOutput("middles", "OUTPUT")]
    model = model_with(town, [streets], sources, [1, "cars", "", "", "+"])
    dialog = screen.step(model)
    assert cells(dialog, QComboBox, "weight")[0].itemText(1) == "traffic"
    pick(dialog, "weight", 0, "traffic")
    pick(dialog, "weight", 1, "size")
    step = dialog.createAlgorithm()
    (saved,) = step.parameterSources()["SOURCE_OPTIONS"]
    assert saved.staticValue() == [1, "cars", "traffic", "", "+", 2, "", "size", "", ""]
    step.addParameterSources("OUTPUT", [From.fromStaticValue(str(tmp_path / "out.gpkg"))])
    model.setChildAlgorithm(step)
    assert model.toFile(str(tmp_path / "m.model3")) and model.fromFile(str(tmp_path / "m.model3"))
    assert texts(screen.step(model), "weight") == ["traffic", "size"]
    processing.run(model, {"streets": town.roads})
    columns = " ".join(read_table(tmp_path / "out.gpkg"))
    assert "cars_nearest" in columns and "_size_nearest" in columns


def test_where_a_model_input_is_a_list_the_positions_are_typed(screen, town):
    layers = QgsProcessingParameterMultipleLayers("layers", "Layers")
    table = [2, "", "traffic", "", ""]
    dialog = screen.step(model_with(town, [layers], [From.fromModelParameter("layers")], table))
    QTest.mouseClick(cells(dialog, QToolButton, "add")[0], Qt.MouseButton.LeftButton)
    cells(dialog, QLineEdit, "target")[1].setText("shops")
    pick(dialog, "classes", 1, "kind")
    (saved,) = dialog.createAlgorithm().parameterSources()["SOURCE_OPTIONS"]
    assert saved.staticValue() == ["2", *table[1:], "shops", "", "", "kind", ""]
