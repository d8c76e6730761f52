"""A main window with a real map canvas, layer tree and Temporal Controller, to host the plugin."""

import time

import numpy as np
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsLayerTreeModel,
    QgsPointXY,
    QgsProject,
    QgsRasterLayer,
    QgsTemporalNavigationObject,
)
from qgis.gui import (
    QgsLayerTreeMapCanvasBridge,
    QgsLayerTreeView,
    QgsMapCanvas,
    QgsMapToolPan,
    QgsMessageBar,
)
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QPoint, Qt, QTimer, pyqtSignal
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QMainWindow

import airshed


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        QTest.qWait(5)


class Desktop(QMainWindow):
    """It answers the few calls of QgisInterface that the plugin makes."""

    projectRead = pyqtSignal()

    def __init__(self, size=(600, 400)):
        super().__init__()
        self.project = QgsProject.instance()
        self.project.clear()
        self.project.readProject.connect(self._finish_reading)
        self.canvas = QgsMapCanvas(self)
        self.canvas.setFixedSize(*size)
        self.canvas.setCachingEnabled(True)
        self.canvas.setParallelRenderingEnabled(True)
        self.setCentralWidget(self.canvas)
        self.bridge = QgsLayerTreeMapCanvasBridge(self.project.layerTreeRoot(), self.canvas, self)
        self.bridge.setAutoSetupOnFirstLayer(False)
        self.tree = QgsLayerTreeModel(self.project.layerTreeRoot(), self)
        self.controller = QgsTemporalNavigationObject(self)
        self.canvas.setTemporalController(self.controller)
        self.pan = QgsMapToolPan(self.canvas)
        self.canvas.setMapTool(self.pan)
        self.toolbar, self.menu = self.addToolBar("Plugins"), self.menuBar().addMenu("Plugins")
        self.messages = QgsMessageBar(self)
        self.frames = 0
        self.canvas.mapCanvasRefreshed.connect(self._count_frame)
        self.show()
        self.plugin = airshed.classFactory(self)
        self.plugin.initProcessing = lambda: None  # the tests' provider is loaded already
        self.plugin.initGui()

    def mainWindow(self):
        return self

    def mapCanvas(self):
        return self.canvas

    def layerTreeView(self):
        if not (view := self.findChild(QgsLayerTreeView)):
            view = QgsLayerTreeView(self)
            view.setModel(self.tree)
        return view

    def messageBar(self):
        return self.messages

    def addToolBarIcon(self, action):
        self.toolbar.addAction(action)

    def removeToolBarIcon(self, action):
        self.toolbar.removeAction(action)

    def addPluginToMenu(self, _name, action):
        self.menu.addAction(action)

    def removePluginMenu(self, _name, action):
        self.menu.removeAction(action)

    def addTabifiedDockWidget(self, area, dock):
        self.addDockWidget(area, dock)

    def _finish_reading(self):
        QTimer.singleShot(0, self.bridge.setCanvasLayers)
        self.projectRead.emit()

    def _count_frame(self):
        self.frames += 1

    def open_dock(self):
        self.toolbar.actions()[0].trigger()
        wait_until(lambda: self.plugin.dock is not None)
        self.settle()
        return self.plugin.dock

    def add(self, path, crs=None):
        layer = self.project.addMapLayer(QgsRasterLayer(str(path), path.stem))
        self.canvas.setDestinationCrs(QgsCoordinateReferenceSystem(crs) if crs else layer.crs())
        self.canvas.setExtent(
            self.canvas.mapSettings().layerExtentToOutputExtent(layer, layer.extent())
        )
        self.settle()
        return layer

    def settle(self):
        """Until the dock has opened its layer, and no frame is being drawn or about to be."""
        quiet = 0
        while quiet < 4:  # turns of the event loop, since one put-off call may put off another
            frames = self.frames
            QTest.qWait(4)
            is_busy = frames != self.frames or self.canvas.isDrawing() or self._dock_is_opening()
            quiet = 0 if is_busy else quiet + 1

    def _dock_is_opening(self):
        return self.plugin.dock is not None and self.plugin.dock.is_opening

    def pixel(self, xy):
        position = self.canvas.getCoordinateTransform().transform(QgsPointXY(*xy))
        return QPoint(int(position.x()), int(position.y()))

    def click(self, xy):
        QTest.mouseClick(self.canvas.viewport(), Qt.MouseButton.LeftButton, pos=self.pixel(xy))

    def drawn(self, places):
        """The colours on the screen."""
        self.settle()
        image = self.canvas.viewport().grab().toImage()
        return np.array([image.pixelColor(self.pixel(xy)).getRgb()[:3] for xy in places])

    def quit(self):
        self.plugin.unload()
        self.project.clear()
        self.settle()
        sip.delete(self)
